import type { Opinion } from "../model/handoff.ts";
import type { Report } from "../model/report.ts";
import { criteriaOf } from "../task/criteria.ts";
import { bulleted } from "../task/sections.ts";
import { REVIEW_DIFF_LIMIT, reviewTask } from "../task/task.ts";
import { followUp, takeTurn } from "./author.ts";
import { check } from "./checks.ts";
import type { Effort } from "./effort.ts";
import { agentWork, runToEnd } from "./jobs.ts";
import { linesShown } from "./patches.ts";
import { proveTests } from "./proof.ts";
import type { Plan } from "./scope.ts";
import { seal } from "./seal.ts";

/** Another lane reads the change. Its findings go back to the author at most once, and it has no other power. */
export function* secondOpinion(effort: Effort, lane: string): Plan<void> {
  const first = yield* opinionOf(effort, lane);
  effort.opinion = first;
  const findings = first.findings ?? [];
  if (first.verdict === "approve" || (first.verdict === undefined && findings.length === 0)) return;

  const before = effort.sealed?.commit;
  const tree = effort.work.checkpoint;
  const points = findings.map(
    ({ path, line, body }) => `${[path, line].filter(Boolean).join(":") || "In general"}: ${body}`,
  );
  const introduction =
    "Your work is in this folder, and another model has reviewed it. Fix what is right in its findings.";
  yield* takeTurn(effort);
  yield* followUp(effort, {
    title: "Findings of a review",
    text: [introduction, first.summary, bulleted(points)].filter(Boolean).join("\n\n"),
  });
  yield* check(effort);
  yield* proveTests(effort);

  const unchanged = effort.work.checkpoint === tree || effort.sealed?.commit === before;
  effort.opinion = { ...(unchanged ? first : yield* opinionOf(effort, lane)), sentBack: true };
}

function* opinionOf(effort: Effort, reviewer: string): Plan<Opinion> {
  const { scope, beginning } = effort;
  const { commit } = yield* seal(effort);
  const [lane] = (yield* scope.perform("turn", { lanes: [reviewer], optional: true })).lanes;
  if (lane === undefined) return { lane: reviewer, sentBack: false };

  const patch = yield* scope.perform("patch", { from: beginning.baseSha, to: commit, limit: REVIEW_DIFF_LIMIT });
  effort.diffLines = linesShown(patch);
  const { ending, report } = yield* runToEnd(effort, {
    lane,
    start: { commit, checkpoint: null },
    aside: true,
    work: () => agentWork(effort, lane, "review", reviewTask(scope.run, beginning, patch)),
  });
  if (ending !== "completed") return { lane, sentBack: false };
  const { verdict, summary, findings } = report;
  return {
    lane,
    sentBack: false,
    verdict,
    summary,
    findings,
    criteria: judged(criteriaOf(scope.run.terms.brief.body), report),
  };
}

/** Every criterion of the issue, in its own words, including those that the model passed over. */
function judged(criteria: string[], { criteria: answers = [] }: Report): Report["criteria"] {
  if (criteria.length === 0) return answers;
  return criteria.map((criterion, index) => {
    const quoted = answers.find((answer) => answer.criterion.trim().toLowerCase() === criterion.toLowerCase());
    return { ...(quoted ?? (answers.length === criteria.length ? answers[index] : {})), criterion };
  });
}
