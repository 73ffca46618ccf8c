import { Document, isSeq, visit } from "yaml";
import { sameName } from "../board/model/column.ts";
import { findLaneName } from "../board/model/lanes.ts";
import type { Repository } from "../board/model/repository.ts";
import { type OperatorConfig, SIZES, type Size } from "../config/operator.ts";
import type { RepositoryConfig } from "../config/repository.ts";
import { measureChance, type Score } from "./significance.ts";
import { getSize, isTriedPass, type ReportedTask, SIZE_LIMITS, type SizeClass } from "./tasks.ts";

/** Each side of a comparison needs this many tasks. */
export const FEWEST_TASKS = 5;
/** The most that chance alone may be likely to give a repository any advice at all. */
export const FALSE_ADVICE_RATE = 0.05;
/** Splitting costs runs and reviews, so it is advised only where large tasks are accepted less often than this. */
const SPLIT_BELOW = 0.5;

export interface LaneScore extends Score {
  lane: string;
}

/** The lane that did better than the `others` together on a label. `chance` is the test's p-value. */
export interface LabelAdvice extends LaneScore {
  label: string;
  others: LaneScore[];
  chance: number;
}

/** Tasks above this size did worse than those up to it. */
export interface SplitAdvice {
  size: Size;
  lines: number;
  upTo: Score;
  above: Score;
  chance: number;
}

export interface Advice {
  repository: string;
  /** The surest first. */
  labels: LabelAdvice[];
  split: SplitAdvice | null;
  /** The file's whole `routes` key in YAML, with the advice for labels taken in. */
  routes: string | null;
}

/** A task as it was when its first lane took it, and how that went. */
interface Trial {
  lane: string;
  labels: string[];
  size: SizeClass;
  isAccepted: boolean;
}

/** What the repository's own tasks support. Null where that is nothing. */
export function advise(repository: Repository, tasks: ReportedTask[], config: OperatorConfig): Advice | null {
  const trials = tasks.filter(({ repositoryId }) => repositoryId === repository.id).flatMap(toTrial);
  const [byLabel, bySize] = [compareLanes(trials, config), compareSizes(trials)];
  // Among many comparisons some stand out by chance, so they share the allowance (Bonferroni's correction).
  const limit = FALSE_ADVICE_RATE / (byLabel.length + bySize.length);
  const keepSure = <Finding extends { chance: number }>(findings: Finding[]): Finding[] =>
    findings.filter(({ chance }) => chance <= limit).sort((left, right) => left.chance - right.chance);

  const labels = keepSure(byLabel).filter(
    (each, index, all) => all.findIndex(({ label }) => label === each.label) === index,
  );
  const split = keepSure(bySize).find(({ above }) => above.accepted < SPLIT_BELOW * above.tasks) ?? null;
  if (labels.length === 0 && !split) return null;
  const routes = labels.length > 0 ? writeRoutes(repository.config.routes, labels) : null;
  return { repository: repository.fullName, labels, split, routes };
}

/**
 * Only the first pass is a fair trial: a lane that takes over gets the hard tasks with a head start, and rework makes a
 * change larger. An open task is left out, as its failure would show sooner than its success. So is an accepted answer.
 */
function toTrial({ runs, fate, firstPass }: ReportedTask): Trial[] {
  const first = runs.find(isTriedPass);
  const wasAnswer = fate === "closed" && firstPass === null && first?.outcome === "delivered";
  if (first?.purpose !== "work" || fate === "open" || wasAnswer) return [];
  const { lane, labels, size, lines } = first;
  return [{ lane, labels, size: size ?? getSize(lines), isAccepted: firstPass === true }];
}

function score(trials: Trial[]): Score {
  return { accepted: trials.filter(({ isAccepted }) => isAccepted).length, tasks: trials.length };
}

/** For each label, each lane against the rest. A lane that the operator no longer has is no choice. */
function compareLanes(all: Trial[], config: OperatorConfig): LabelAdvice[] {
  const trials = all.flatMap((trial) => {
    const lane = findLaneName(config, trial.lane);
    return lane === null ? [] : { ...trial, lane };
  });
  return groupByLabel(trials).flatMap(({ label, labelled }) => {
    const lanes = [...new Set(labelled.map(({ lane }) => lane))].sort();
    const scores = lanes.map((lane) => ({ lane, ...score(labelled.filter((trial) => trial.lane === lane)) }));
    return scores.flatMap((own) => {
      const rest = score(labelled.filter(({ lane }) => lane !== own.lane));
      if (Math.min(own.tasks, rest.tasks) < FEWEST_TASKS) return [];
      return { label, ...own, others: scores.filter((other) => other !== own), chance: measureChance(own, rest) };
    });
  });
}

/** In the order of the labels, whose letter case does not count. */
function groupByLabel(trials: Trial[]): { label: string; labelled: Trial[] }[] {
  const groups = new Map<string, { label: string; labelled: Trial[] }>();
  for (const trial of trials) {
    for (const label of trial.labels) {
      const labelled = groups.get(label.toLowerCase())?.labelled ?? [];
      labelled.push(trial);
      groups.set(label.toLowerCase(), { label, labelled });
    }
  }
  return [...groups.values()].sort((left, right) => (left.label < right.label ? -1 : 1));
}

function compareSizes(trials: Trial[]): SplitAdvice[] {
  const scoreSizes = (sizes: SizeClass[]): Score => score(trials.filter(({ size }) => sizes.includes(size)));
  return (["small", "medium"] as const).flatMap((size) => {
    const count = SIZES.indexOf(size) + 1;
    const [upTo, above] = [scoreSizes(SIZES.slice(0, count)), scoreSizes(SIZES.slice(count))];
    if (Math.min(upTo.tasks, above.tasks) < FEWEST_TASKS) return [];
    return { size, lines: SIZE_LIMITS[size], upTo, above, chance: measureChance(upTo, above) };
  });
}

/** The file's own routes keep their places, and so their precedence. One for an advised label alone gets the new lane. */
function writeRoutes(present: RepositoryConfig["routes"], advised: LabelAdvice[]): string {
  const isFor = ({ labels }: { labels: string[] }, { label }: LabelAdvice): boolean =>
    labels.every((each) => sameName(each, label));
  const kept = present.map((route) => ({
    ...route,
    lane: advised.find((each) => isFor(route, each))?.lane ?? route.lane,
  }));
  const added = advised.filter((each) => !present.some((route) => isFor(route, each)));
  const document = new Document({ routes: [...kept, ...added.map(({ label, lane }) => ({ labels: [label], lane }))] });
  visit(document, {
    Map(_key, node, path): void {
      node.flow = isSeq(path.at(-1));
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: true }).trimEnd();
}
