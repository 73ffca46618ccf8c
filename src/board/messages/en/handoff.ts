import type { Check, Flag, Outcome, TestProof } from "../../model/handoff.ts";
import type { Usage } from "../../model/usage.ts";
import { elapsed } from "../format.ts";
import { code, codes, join, type Markdown, md } from "../markdown.ts";

const outcomes: Record<Outcome, string> = {
  changed: "Changed",
  "no-changes": "No changes",
  "needs-input": "Needs input",
  "too-large": "Too large",
  failed: "Failed",
  "timed-out": "Timed out",
  stopped: "Stopped",
};

const statuses: Record<Check["status"] | "none", string> = {
  passed: "passed",
  failed: "failed",
  "timed-out": "timed out",
  skipped: "skipped",
  none: "none",
};

const proofs: Record<NonNullable<TestProof["verdict"]>, string> = {
  proves: "the new tests fail without the change and pass with it",
  "passes-without": "the new tests pass without the change too",
  unknown: "could not tell, because the test check is red on the base or on this change",
};

function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export const handoff = {
  outcomes,
  statuses,
  proofs,
  byLane: (lane: string, attempt: number): Markdown => md`lane ${code(lane)}, attempt ${attempt}`,
  forIssue: (issue: number): Markdown => md`Work on #${issue}.`,

  checksFail: (names: string[]): Markdown =>
    md`**Checks fail: ${codes(names)}.** The pull request is a draft until they pass.`,
  flag: ({ kind, count: number, paths }: Flag): Markdown => {
    if (kind === "protected-paths") return md`**Changes protected paths:** ${codes(paths)}`;
    return kind === "mass-deletion"
      ? md`**Deletes ${count(number, "file")}.**`
      : md`**Large diff:** ${count(number, "line")}.`;
  },

  measured: md`**Measured by Laneway**`,
  changes: (files: number, lines: string): Markdown => md`${count(files, "file")} changed, ${lines}`,
  sinceLast: (changes: Markdown): Markdown => md`Since the last handoff: ${changes}`,
  andMore: (number: number): Markdown => md`and ${number} more`,
  onBranch: (branch: Markdown): Markdown => md`On branch ${branch}`,
  partialWork: (branch: Markdown): Markdown => md`The partial work is on branch ${branch}`,
  checks: (results: Markdown): Markdown => md`Checks: ${results}`,
  noChecks: md`No checks ran`,
  failsOnBase: "also fails on the base",
  testProof: (verdict: string): Markdown => md`Test proof: ${verdict}`,
  testsDeleted: (tests: string[]): Markdown => md`Tests deleted: ${codes(tests)}`,
  testsSkipped: (tests: string[]): Markdown => md`Tests newly skipped: ${codes(tests)}`,
  overlaps: (pullRequests: number[]): Markdown =>
    md`Would conflict with ${join(pullRequests.map((number) => md`#${number}`))}`,
  failedOver: (from: string[], to: string): Markdown =>
    md`Lane ${codes(from)} was paused, so ${code(to)} carried on in its place`,
  unreadImages: (number: number): Markdown => md`${count(number, "image")} in the issue could not be read`,
  workspaceFiles: (files: Markdown): Markdown => md`Files in the temporary workspace: ${files}`,
  subIssue: (issue: number, pullRequest: number | null): Markdown =>
    md`#${issue} is done${pullRequest !== null && md`, by pull request #${pullRequest}`}`,
  usage: ({ inputTokens, outputTokens, dollars, seconds }: Usage & { seconds: number }): Markdown =>
    md`Usage: ${elapsed(seconds)}, tokens ${inputTokens === null ? "unknown" : `${inputTokens.toLocaleString("en")} in and ${(outputTokens ?? 0).toLocaleString("en")} out`}, cost ${dollars === null ? "unknown" : `$${dollars.toFixed(2)}`}`,
  raceHeader: ["Lane", "Outcome", "Checks", "Test proof", "Lines", "Branch"],
  raceProofs: { proves: "proves", "passes-without": "passes without", unknown: "unknown" },
  picked: "picked",
  pickAnother: md`\`/lane pick LANE\` switches to another result.`,

  agentSays: md`**The agent's summary** (its own words, not checked)`,
  wholeSummary: "The whole summary",
  noSummary: md`The agent gave no summary.`,
  answers: "Its answers to the feedback",
  point: (number: number, author: string): Markdown => md`Point ${number}, from ${code(author)}`,
  unanswered: "no separate answer; see the summary",
  notes: "Its decisions, risks and tests",
  decisions: "Decisions",
  risks: "Risks",
  testsRun: "Tests it says it ran",

  opinion: (lane: string, findings: number): Markdown =>
    md`**Second opinion** from ${code(lane)} (a model's opinion, not an approval): ${count(findings, "finding")}.`,
  noOpinion: (lane: string): Markdown => md`**Second opinion:** lane ${code(lane)} could not give one.`,
  sentBack: md`Its first findings went back to the author lane once.`,
  criteria: md`**"Done when", in the model's opinion**`,
  met: "met",
  notMet: "not met",
  notAssessed: "not assessed",
  otherFindings: md`**Findings outside the diff**`,

  allFiles: "All changed files",
  checkOutput: (name: string): Markdown => md`Output of the check ${name}`,
  logTail: "End of the log",
  json: "Handoff as JSON",
  shortened: md`Some of this was cut to fit; \`laneway logs\` has the whole run.`,
  checkRunTitle: (failed: number, total: number): string =>
    failed > 0 ? `${failed} of ${count(total, "check")} failed` : `No new failures in ${count(total, "check")}`,
};
