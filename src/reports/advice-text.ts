import { REPOSITORY_CONFIG_PATH } from "../config/repository.ts";
import { type Advice, FALSE_ADVICE_RATE, FEWEST_TASKS, type LabelAdvice, type SplitAdvice } from "./advice.ts";
import { formatShare } from "./figures.ts";
import type { Score } from "./significance.ts";

// The report's advice as plain text, for Markdown and for the dashboard.

export const ADVICE_NOTE: string =
  "The advice counts tasks that are no longer open, under the lane and the size of their first pass. " +
  `It reports a difference only if each side has at least ${FEWEST_TASKS} tasks, and if chance alone would give ` +
  `a repository any such advice less than ${formatShare(FALSE_ADVICE_RATE)} of the time. ` +
  "Tasks were not assigned at random, so a lane that got the harder ones looks worse than it is.";

export function explainAdvice({ labels, split }: Advice): string[] {
  return [...labels.map(explainLabel), ...(split ? [explainSplit(split)] : [])];
}

export const ROUTES_NOTE: string = `Paste this into ${REPOSITORY_CONFIG_PATH}, in place of any routes that it has:`;

function explainLabel(advice: LabelAdvice): string {
  const { label, lane, others } = advice;
  const rest = others.map((other) => `${formatScore(other)} on ${other.lane}`).join(" and ");
  return `Send "${label}" to ${lane}: ${formatScore(advice)} were merged after one pass, against ${rest}.`;
}

function explainSplit({ size, lines, upTo, above }: SplitAdvice): string {
  return (
    `Split tasks above ${size}, which is ${lines} changed lines: ${formatScore(above)} were merged after one pass, ` +
    `against ${formatScore(upTo)} up to that size.`
  );
}

function formatScore({ accepted, tasks }: Score): string {
  return `${accepted} of ${tasks}`;
}
