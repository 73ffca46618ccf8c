import { listIssueComments } from "../board/messages/markers.ts";
import { readScheduleOrigin } from "../board/messages/scheduled-issue.ts";
import { isTrustedPost } from "../board/model/authority.ts";
import { type Card, isExternal } from "../board/model/card.ts";
import { wholeSecond } from "../board/model/facts.ts";
import type { Check } from "../board/model/handoff.ts";
import { flattenPoints, type Remark } from "../board/model/inputs.ts";
import type { Repository } from "../board/model/repository.ts";
import { isAnswering, listJobs, type Run } from "../board/model/run.ts";
import type { Place, Post, Snapshot } from "../board/model/snapshot.ts";
import { parseCommand } from "../board/orders/parse-command.ts";
import { toWritersRemark } from "../board/orders/remarks.ts";
import type { RetrospectiveFile } from "../board/prompt/schedule.ts";
import { fenced, quoted } from "../board/prompt/sections.ts";
import { findRetrospectiveStart } from "../board/schedules.ts";
import { codeSpan } from "../board/text/escape.ts";
import { pickFailure } from "../board/text/failures.ts";
import { clip } from "../board/text/markdown.ts";
import { withoutInvisibles } from "../board/text/markup.ts";
import type { OperatorConfig } from "../config/operator.ts";
import { getLatestTime } from "../config/schedule.ts";
import { inSlices } from "../slices.ts";
import type { Store } from "../store/index.ts";
import { formatMoment, formatSeconds } from "./figures.ts";
import { type ReportSources, readRetrospective } from "./retrospective.ts";
import { formatRetrospective } from "./retrospective-markdown.ts";
import { plainLine } from "./text.ts";

// What a lane is given to learn from. As in any task, people's words are there only if a writer wrote or approved them.

const MOST_ENTRIES = 300;
const REMARK_LIMIT = 3000;
const OUTPUT_LIMIT = 1500;

const REVIEWS = {
  "changes-requested": "requesting changes",
  approved: "approving",
  commented: "in a review",
};

/** Something that a writer said about a lane's work. */
interface Correction extends Remark {
  at: number;
  /** What kind of post it was, or which lines it is about. */
  setting: string;
}

interface Entry {
  at: number;
  text: string;
}

export async function writeRetrospectiveFiles(
  sources: ReportSources,
  repositoryId: number,
  since: number,
  now: number,
): Promise<Record<RetrospectiveFile, string>> {
  const { store, config } = sources;
  const entries: Record<"reviews" | "failed" | "timed-out", Entry[]> = { reviews: [], failed: [], "timed-out": [] };
  // A review and the end of a run each have the card read.
  for await (const id of inSlices(store.cards.readSince(repositoryId, since))) {
    const [card, snapshot] = [store.cards.get(id), store.cards.snapshot(id)];
    // The title and the output of somebody else's pull request may be a stranger's words.
    if (!card || !snapshot || card.gone !== null || isExternal(card)) continue;
    const runs = store.runs.forCard(id).filter((run) => !isAnswering(run) && (run.endedAt ?? now) >= since);
    const corrections = [...(await listCorrections(snapshot, config)), ...listReplacedCorrections(snapshot, runs)];
    const distinct = new Map(corrections.toReversed().map((correction) => [correction.key, correction]));
    for (const correction of [...distinct.values()].reverse())
      if (correction.at >= wholeSecond(since)) entries.reviews.push(describeCorrection(card, correction));
    for (const ending of ["failed", "timed-out"] as const)
      entries[ending].push(...runs.flatMap((run) => describeTrouble(card, run, ending)));
  }

  const pruned = store.reclaimed.countPruned(repositoryId, since);
  const gap =
    pruned > 0 ? ` Laneway has deleted the details of ${pruned} of that time's cards, which are left out.` : "";
  const period = `From ${formatMoment(since)} to ${formatMoment(now)}, oldest first.${gap}`;
  return {
    "report.md": `${formatRetrospective(await readRetrospective(sources, since, now, repositoryId))}\n`,
    "reviews.md": writeFile("What maintainers asked for in reviews", period, entries.reviews),
    "failures.md": writeFile("What failed", period, entries.failed),
    "timeouts.md": writeFile("What timed out", period, entries["timed-out"]),
  };
}

/** The earliest time that a retrospective of the repository's schedules may yet look back to. */
export function findEarliestLesson(store: Store, { id: repositoryId, config }: Repository, now: number): number {
  const times = Object.entries(config.schedules).flatMap(([name, schedule]) => {
    if (!schedule.context) return [];
    const last = store.schedules.get({ repositoryId, name })?.last ?? null;
    const id = last && { repositoryId, issue: last.issue };
    const open = id && store.cards.get(id)?.state.kind !== "closed" ? store.cards.snapshot(id) : null;
    const ofOpenIssue = open && readScheduleOrigin(open.issue)?.retrospectiveSince;
    return [findRetrospectiveStart(schedule, last, getLatestTime(schedule, now)), ofOpenIssue ?? now];
  });
  return Math.min(now, ...times);
}

function writeFile(title: string, period: string, entries: Entry[]): string {
  const texts = entries.toSorted((left, right) => left.at - right.at).map(({ text }) => text);
  const shown = texts.slice(-MOST_ENTRIES);
  const count = shown.length < texts.length ? `These are the last ${shown.length} of ${texts.length}.` : "";
  const introduction = `${period} ${texts.length === 0 ? "There were none." : count}`.trimEnd();
  return `${[`# ${title}`, introduction, ...shown].join("\n\n")}\n`;
}

/** Resolved threads count too, as does what a person put right without ordering a run. */
async function listCorrections(snapshot: Snapshot, config: OperatorConfig): Promise<Correction[]> {
  const { reviews = [], comments = [], threads = [] } = snapshot.pullRequest ?? {};
  const onIssue: Post[] = listIssueComments(snapshot);
  const posts = [
    ...reviews.flatMap((post) => (post.state === "dismissed" ? [] : { post, setting: REVIEWS[post.state] })),
    ...threads.flatMap((thread) => thread.comments.map((post) => ({ post, setting: describePlace(thread) }))),
    ...[...comments, ...onIssue].map((post) => ({ post, setting: "in a comment" })),
  ].filter(({ post }) => isTrustedPost(post, snapshot, config));

  const corrections: Correction[] = [];
  for await (const { post, setting } of inSlices(posts)) {
    if (onIssue.includes(post) && !["revise", "steer"].includes(parseCommand(post.body, config)?.verb ?? "")) continue;
    corrections.push(...toWritersRemark(post, config).map((remark) => ({ ...remark, at: post.at, setting })));
  }
  return corrections;
}

/** Of a pull request that another has replaced, Laneway keeps only what it gave to runs. */
function listReplacedCorrections({ pullRequest }: Snapshot, runs: Run[]): Correction[] {
  return runs
    .filter(({ inputs }) => inputs.card.pullRequest !== null && inputs.card.pullRequest !== pullRequest?.number)
    .flatMap(({ inputs, startedAt: at }) =>
      inputs.prompt.feedback.flatMap((point) => {
        const setting = point.place ? describePlace(point.place) : "in a review";
        return flattenPoints([point]).flatMap((remark) => (remark.role ? [] : { ...remark, at, setting }));
      }),
    );
}

function describePlace({ path, line }: Place): string {
  return `on ${codeSpan(plainLine(line === null ? path : `${path}:${line}`))}`;
}

/** People's words are quoted, so that no line of them can pass for another entry. */
function describeCorrection(card: Card, { author, url, text, at, setting }: Correction): Entry {
  const source = `${author}, ${setting}, ${formatMoment(at)}: ${url}`;
  return { at, text: [headingOf(card), source, quoted(clip(text, REMARK_LIMIT))].join("\n\n") };
}

/** The run itself, its checks, and the CI jobs that it was started to repair. */
function describeTrouble(card: Card, run: Run, ending: "failed" | "timed-out"): Entry[] {
  if (!run.conclusion) return [];
  const { handoff, detail, logTail } = run.conclusion;
  const results = listJobs(run).flatMap(({ input: { work }, result }) =>
    work.kind === "checks" && work.purpose === "change" ? (result?.checks ?? []) : [],
  );
  const outputs = new Map(results.filter(({ status }) => status === ending).map(({ name, output }) => [name, output]));
  const jobs = ending === "failed" ? run.inputs.prompt.failedCi : [];
  const verb = ending.replace("-", " ");
  const parts = [
    ...(handoff.outcome === ending ? [`The run ${verb}.`, quoted(detail), showOutput(logTail)] : []),
    ...[...outputs].flatMap(([name, output]) => [
      `The check ${codeSpan(name)} ${verb}${describeSequel(handoff.checks.find((check) => check.name === name))}.`,
      showOutput(output),
    ]),
    ...jobs.map(({ name }) => `The CI job ${codeSpan(plainLine(name))} had failed before this run.`),
  ].filter(Boolean);
  if (parts.length === 0) return [];

  const { lane, attempt, usage } = handoff;
  const facts = [`Lane ${lane}`, `attempt ${attempt}`, formatSeconds(usage.seconds), formatMoment(run.startedAt)];
  const source = `${facts.join(", ")}: ${run.inputs.url}/issues/${run.issue}`;
  return [{ at: run.startedAt, text: [headingOf(card), source, ...parts].join("\n\n") }];
}

function describeSequel(atEnd: Check | undefined): string {
  if (atEnd?.status === "passed") return ", and passed later in the run";
  return atEnd?.failsOnBase ? ", as it does on the base" : "";
}

function showOutput(output: string): string {
  return output.trim() === "" ? "" : fenced(pickFailure(output, OUTPUT_LIMIT), OUTPUT_LIMIT);
}

function headingOf({ issue, approval }: Card): string {
  return `## #${issue} ${plainLine(withoutInvisibles(approval?.title ?? ""))}`.trimEnd();
}
