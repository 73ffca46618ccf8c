import { once } from "node:events";
import { DEFAULT_REPOSITORY_CONFIG } from "../config/repository.ts";
import { WatchedCard } from "./card.ts";
import type { DemoPorts } from "./ports.ts";
import type { SampleTask } from "./sample.ts";
import type { Stage } from "./stage.ts";
import { heading } from "./terminal.ts";

const { labels } = DEFAULT_REPOSITORY_CONFIG;

function labelsFor(task: SampleTask): string[] {
  const size = task.size === undefined ? [] : [`size:${task.size}`];
  return [...size, task.backlog ? labels.backlog : labels.lanePrefix + task.lane];
}

async function mergeOnceReviewed(stage: Stage, card: WatchedCard): Promise<void> {
  if ((await card.follow(() => {})) !== "review") throw await card.failure();
  const { record } = await card.handoff();
  if (record.pullRequest !== null) await stage.maintainer.merge(record.pullRequest);
}

/** Fills every column with the sample's tasks, and keeps the App running until the person stops it. */
export async function serveBusyBoard(stage: Stage, tasks: SampleTask[], { say, signal }: DemoPorts): Promise<void> {
  const stopped = once(signal, "abort");
  const toMerge: WatchedCard[] = [];
  for (const task of tasks) {
    const issue = await stage.maintainer.openIssue(task.title, task.body, labelsFor(task));
    if (task.merge) toMerge.push(new WatchedCard(stage, issue, signal));
  }
  say(heading(`A maintainer has opened ${tasks.length} issues. Watch them on the dashboard, and stop with Ctrl-C:`));
  say(`  ${stage.dashboardUrl}`);

  try {
    for (const card of toMerge) await mergeOnceReviewed(stage, card);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  if (!signal.aborted) await stopped;
}
