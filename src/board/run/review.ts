import { asksForChanges, type Opinion } from "../model/handoff.ts";
import { onlyLooks } from "../model/inputs.ts";
import { isLaneTrouble } from "../model/job.ts";
import { isOpinion, type Report } from "../model/report.ts";
import type { Conclusion } from "../model/run.ts";
import { bulleted } from "../prompt/sections.ts";
import { buildReviewTask, REVIEW_DIFF_LIMIT } from "../prompt/task.ts";
import { readCriteria } from "../text/criteria.ts";
import { listShownLines } from "../text/patches.ts";
import { runFollowUp, switchLane } from "./agent.ts";
import { acquireSlot, describeAgentWork, nameTry, runToEnd } from "./jobs.ts";
import type { Plan } from "./replay.ts";
import { type Checked, type Committed, hasBudget, perform } from "./state.ts";
import { verify } from "./verify.ts";

/** A reviewer that is paused in mid-review gets this many tries in all, along its `fallback` lanes. */
const MOST_REVIEWERS = 3;

/** Another lane reads the change. Its findings go back to the author at most once, and it has no other power. */
export function* getSecondOpinion(checked: Checked, lane: string): Plan<Checked> {
  // A race may have asked already.
  const { opinion, diffLines } = checked.review ?? (yield* requestOpinion(checked, "review", lane));
  const reviewed: Checked = { ...checked, review: { opinion: opinion ?? { lane, sentBack: false }, diffLines } };
  if (!opinion || !asksForChanges(opinion) || !hasBudget(reviewed) || onlyLooks(reviewed.inputs)) return reviewed;
  // Finished work does not wait out a pause for this: its findings are posted instead.
  const author = yield* acquireSlot(reviewed, "rework.slot", reviewed.author.requestedLane, { optional: true });
  if (author === null) return reviewed;

  const findings = { title: "Findings of a review", text: findingsText(opinion) };
  const answered = yield* runFollowUp(switchLane(reviewed, author), "rework", findings);
  const isUnchanged = answered.work.checkpoint === (checked.work.checkpoint ?? checked.work.parent);
  const reworked = isUnchanged ? { ...checked, ...answered } : yield* verify(answered, "rework");
  const sentBack: Checked = { ...reworked, review: { opinion: { ...opinion, sentBack: true }, diffLines } };
  if (isUnchanged) return sentBack;

  const second = yield* requestOpinion(sentBack, "second-review", lane);
  // Without a second opinion the first findings stand, but their lines may have moved.
  const review = {
    opinion: { ...(second.opinion ?? opinion), sentBack: true },
    diffLines: second.opinion ? second.diffLines : {},
  };
  return { ...reworked, review };
}

function findingsText({ summary, findings = [], criteria = [] }: Opinion): string {
  const points = [
    ...findings.map(({ path, line, body }) => `${[path, line].filter(Boolean).join(":") || "In general"}: ${body}`),
    ...criteria.filter(({ met }) => met === false).map(({ criterion, note = "" }) => `Not met: ${criterion} ${note}`),
  ];
  const introduction =
    "Your work is in this folder, and another model has reviewed it. Fix what is right in its findings.";
  return [introduction, summary, bulleted(points)].filter(Boolean).join("\n\n");
}

/** Where no opinion could be had, that never holds the work back. */
export function* requestOpinion(
  state: Committed,
  name: string,
  reviewer: string,
): Plan<{ opinion: Opinion | null; diffLines: Conclusion["diffLines"] }> {
  const { steps, inputs, start, commit } = state;
  const range = { from: start.baseSha, to: commit.sha };
  const patch = yield* perform(state, `${name}.patch`, "patch", { ...range, limit: REVIEW_DIFF_LIMIT });
  const diffLines = listShownLines(patch);

  for (let tries = 1; tries <= MOST_REVIEWERS && hasBudget(state); tries++) {
    const attempt = nameTry(name, tries);
    const lane = yield* acquireSlot(state, `${attempt}.slot`, reviewer, { optional: true });
    if (lane === null) break;
    const { ending, report } = yield* runToEnd(state, `${attempt}.agent`, {
      lane,
      start: { commit: commit.sha, checkpoint: null },
      disposable: true,
      work: describeAgentWork(state, lane, "review", buildReviewTask(steps.run, lane, start, patch)),
    });
    if (ending === "completed")
      return { opinion: readOpinion(report, lane, readCriteria(inputs.prompt.body)), diffLines };
    if (!isLaneTrouble(ending)) break;
  }
  return { opinion: null, diffLines };
}

function readOpinion(report: Report, lane: string, criteria: string[]): Opinion | null {
  if (!isOpinion(report)) return null;
  const { verdict, summary } = report;
  const findings = report.findings?.map((finding) => ({ ...finding, path: finding.path?.replace(/^\.\//, "") }));
  return { lane, sentBack: false, verdict, summary, findings, criteria: matchCriteria(criteria, report) };
}

/** Every criterion of the issue, in its own words, including those that the model passed over. */
function matchCriteria(criteria: string[], { criteria: answers = [] }: Report): Report["criteria"] {
  if (criteria.length === 0) return answers;
  return criteria.map((criterion, index) => {
    const quoted = answers.find((answer) => answer.criterion.trim().toLowerCase() === criterion.toLowerCase());
    return { ...(quoted ?? (answers.length === criteria.length ? answers[index] : {})), criterion };
  });
}
