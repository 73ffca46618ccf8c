import type { MissingGrant } from "../../model/grant.ts";
import type { Check, Flag, Handoff, Outcome, TestProof } from "../../model/handoff.ts";
import type { LeftOut } from "../../model/left-out.ts";
import { elapsed } from "../../text/format.ts";
import { code, codes, join, type Markdown, md } from "../../text/markdown.ts";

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
  "passes-without": "the new tests pass with the change, but they pass without it too",
  unknown: "could not tell",
};

const proofCauses: Record<NonNullable<TestProof["cause"]>, Markdown> = {
  "red-base": md`the tests already fail on the base`,
  "red-change": md`the tests fail with the change`,
  "not-run": md`the tests could not be run on the base`,
  "no-test-check": md`the check that \`testCheck\` names did not run`,
};

const leftOutCauses: Record<LeftOut["cause"], string> = {
  ignored: "ignored by git",
  unreadable: "could not be read",
  "refused-name": "a name that git refuses",
  "empty-folder": "git stores no empty folder",
  submodule: "edits inside a submodule",
  copied: "copied in by the operator",
};

function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export const handoff = {
  notPushed: md`The latest work could not be pushed. It is saved in the workspace, and \`/lane retry\` carries on from it.`,
  keptOffBranch: md`The lane's work is not on the branch. It is saved, and the next run here carries on from it.`,
  outcomes,
  looks: { check: "Checked", review: "Reviewed" },
  statuses,
  proofs,
  proofCauses,
  byLane: (lane: string, attempt: number): Markdown => md`lane ${code(lane)}, attempt ${attempt}`,
  forIssue: (issue: number): Markdown =>
    md`Work on #${issue}. For changes, request them in a review or comment \`/lane revise\`.`,
  aboutRun: "About the last run",
  writtenBy: (lane: string, attempt: number): Markdown => md`Lane ${code(lane)}, attempt ${attempt}`,

  /** `draft` is null where that is not Laneway's to decide. */
  checksFail: (names: string[], draft: boolean | null): Markdown =>
    md`**Checks fail: ${codes(names)}.**${draft !== null && (draft ? " The pull request is a draft until they pass." : " This repository has no draft pull requests, so take care not to merge it yet.")}`,
  missingGrant: (check: string, { hidden, grant, dotenv }: MissingGrant): Markdown =>
    md`**The sandbox hides ${codes(hidden)} from the check ${code(check)}.** Add ${code(grant)} to the operator's \`laneway.yml\`${dotenv.length > 0 && md` and ${codes(dotenv)} to \`.env\``}. The next run will have it.`,
  refusedHosts: (number: number): string => `The allow-list refused ${number === 1 ? "1 host" : `${number} hosts`}.`,
  grantHosts: md`To grant one that you trust, add its line to the operator's \`laneway.yml\`. The next run will have it.`,
  flag: ({ kind, count: number }: Flag, paths: Markdown): Markdown => {
    if (kind === "protected-paths") return md`**Changes protected paths:** ${paths}`;
    if (kind === "untouched-conflict") {
      return md`**The lane left a conflict as git merged it:** ${paths}. One side had deleted the file, or it is binary, so it has no conflict markers. Check that the right version was kept.`;
    }
    return kind === "mass-deletion"
      ? md`**Deletes ${count(number, "file")}.**`
      : md`**Large diff:** ${count(number, "line")}.`;
  },

  measured: md`**Measured by Laneway**`,
  measuredAt: (commit: Markdown): Markdown => md`**Measured by Laneway** at ${commit}`,
  retitled: (title: string): Markdown => md`The pull request's title is now ${code(title)}`,
  changes: (files: number, lines: string): Markdown => md`${count(files, "file")} changed, ${lines}`,
  sinceLast: (changes: Markdown): Markdown => md`Since the last handoff: ${changes}`,
  inOwnCommit: (changes: Markdown): Markdown => md`In this run's commit: ${changes}`,
  andMore: (number: number): Markdown => md`and ${number} more`,
  partialWork: (branch: Markdown): Markdown => md`The partial work is on branch ${branch}`,
  checks: (results: Markdown): Markdown => md`Checks: ${results}`,
  noChecks: md`No checks ran`,
  needsGrant: "the sandbox hid something that it needs",
  notStarted: "it could not be started",
  reused: md`reused from an earlier run`,
  failsOnBase: "also fails on the base",
  testProof: (verdict: string, cause: Markdown | undefined): Markdown =>
    md`Test proof: ${verdict}${cause && md` (${cause})`}`,
  leftOutCauses,
  leftOut: (cause: string, paths: Markdown): Markdown => md`Changed, but not in the commit (${cause}): ${paths}`,
  checksSawLeftOut: md`The checks could see files that are not in the commit, so they may fail in a fresh checkout`,
  testsDeleted: (tests: Markdown): Markdown => md`Tests deleted: ${tests}`,
  testsSkipped: (tests: Markdown): Markdown => md`Tests newly skipped: ${tests}`,
  overlaps: (pullRequests: number[]): Markdown =>
    md`Would conflict with ${join(pullRequests.map((number) => md`#${number}`))}`,
  failedOver: (from: string[], to: string): Markdown =>
    md`Lane ${codes(from)} was paused, so ${code(to)} carried on in its place`,
  unreadImages: (number: number): Markdown => md`${count(number, "image")} in the issue could not be read`,
  workspaceFiles: (files: Markdown): Markdown => md`Files in the temporary workspace: ${files}`,
  subIssue: (issue: number, pullRequest: number | null): Markdown =>
    md`#${issue} is done${pullRequest !== null && md`, by pull request #${pullRequest}`}`,
  spent: ({ inputTokens, outputTokens, dollars, seconds, agentSeconds, partial }: Handoff["usage"]): Markdown => {
    const [input, output] = [inputTokens, outputTokens].map((tokens) => tokens?.toLocaleString("en") ?? "unknown");
    const tokens = inputTokens === null && outputTokens === null ? "unknown" : `${input} in and ${output} out`;
    const cost = dollars === null ? "unknown" : `$${dollars.toFixed(2)}`;
    const split =
      agentSeconds !== undefined &&
      ` (the agent ${elapsed(agentSeconds)}, set-up and checks ${elapsed(seconds - agentSeconds)})`;
    return md`${elapsed(seconds)}${split}, tokens ${tokens}, cost ${cost}${partial && " (or more, since some steps reported no usage)"}`;
  },
  withoutModel: (seconds: number): Markdown => md`${elapsed(seconds)}, with no model`,
  usage: (spent: Markdown): Markdown => md`Usage: ${spent}`,
  earlierAttempt: (attempt: number, lane: string, outcome: string, spent: Markdown): Markdown =>
    md`Attempt ${attempt}, on lane ${code(lane)}: ${outcome.toLowerCase()} after ${spent}`,
  raceHeader: ["Lane", "Outcome", "Checks", "Test proof", "Lines", "Its own summary (not checked)"],
  raceCriteria: (counts: Markdown): Markdown => md`Criteria met, in the review lane's opinion: ${counts}.`,
  raceProofs: { proves: "proves", "passes-without": "passes without", unknown: "unknown" },
  picked: "picked",
  pickAnother: md`\`/lane pick LANE\` switches to another result.`,

  steers: md`**Steers**`,
  steerNotGiven: "the run ended first, so the next one gets it",

  agentSays: md`**The agent's summary** (its own words, not checked)`,
  restOfSummary: "The rest of the summary",
  agentDescribes: md`**What changed and why** (the agent's own words, not checked)`,
  laterChanges: md`**Later changes, in its words**`,
  noDescription: md`The agent did not describe this change.`,
  noSummary: md`The agent gave no summary.`,
  answers: "Its answers to the feedback",
  point: (number: number, author: string): Markdown => md`Point ${number}, from ${code(author)}`,
  unanswered: "no separate answer; see the summary",
  notes: "The agent's decisions and tests",
  decisions: "Decisions",
  risks: "Risks that the agent sees",
  testsRun: "Tests it says it ran",

  opinion: (lane: string, findings: number): Markdown =>
    md`**Second opinion** from ${code(lane)} (a model's opinion, not an approval): ${count(findings, "finding")}.`,
  noOpinion: (lane: string): Markdown => md`**Second opinion:** lane ${code(lane)} could not give one.`,
  asksForChanges: md`It asks for changes.`,
  sentBack: md`The lane that wrote the change has had one turn to fix its first findings.`,
  criteria: md`**"Done when", in the model's opinion**`,
  met: "met",
  notMet: "not met",
  notAssessed: "not assessed",
  otherFindings: md`**Other findings**`,

  allFiles: "All changed files",
  checkOutput: (name: string): Markdown => md`Output of the check ${name}`,
  proofFailure: "How the new tests fail without the change",
  logTail: "End of the log",
  json: "Handoff as JSON",
  shortened: md`Some of this was cut to fit in a comment. \`laneway logs\` shows the whole run.`,
  checksFailed: (failed: number, total: number): string => `${failed} of ${count(total, "check")} failed`,
  checksPassed: (passed: number, total: number): string => `${passed} of ${count(total, "check")} passed`,
  failedOnBaseToo: (failed: number): string => `No new failures; the base fails ${count(failed, "check")} too`,
};
