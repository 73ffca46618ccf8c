import { expect, test } from "vitest";
import { describeLeftovers, findRetentionReason, nextCleanupAt } from "../../src/board/rules/retention.ts";
import { sampleCard } from "../support/records.ts";

const WEEK = 7 * 86_400_000;
const HOUR = 3_600_000;
const CLOSED = 1000;
const DUE = CLOSED + WEEK;
const worktree = { repositoryId: 7, key: "1", kind: "worktree" };

function closedCard(changes) {
  const closed = { closedAt: CLOSED, ignoredFiles: [], workspaces: [worktree] };
  return sampleCard({ repositoryId: 7, issue: 1 }, { ...closed, ...changes });
}

test.each([
  ["goes on its date", {}, null],
  ["stays until then", { now: DUE - 1 }, { code: "retained", until: DUE }],
  ["goes at once when archived", { now: 2000, card: { archivedAt: 2000 } }, null],
  ["stays while its card is open", { card: { closedAt: null } }, { code: "open" }],
  ["stays while a run winds down", { card: { runId: "run" } }, { code: "open" }],
  ["stays when pinned", { card: { pinned: true } }, { code: "pinned" }],
  [
    "stays for a dependant, even if archived",
    { card: { archivedAt: 0 }, neededBy: ["#2"] },
    { code: "needed", by: ["#2"] },
  ],
  ["stays with unpushed work, even if archived", { card: { archivedAt: 0 }, unpushed: true }, { code: "unpushed" }],
  ["stays if it is the operator's", { workspace: { kind: "dir" } }, { code: "operators-own" }],
  ["stays with its worker", { workspace: { worker: "big" } }, { code: "on-worker", worker: "big" }],
])("a workspace %s", (_, { card, workspace, now = DUE, neededBy = [], unpushed = false }, expected) => {
  const facts = { card: closedCard(card), workspace: { ...worktree, ...workspace }, neededBy, unpushed };
  expect(findRetentionReason(facts, WEEK, now)).toEqual(expected);
});

const overdue = { at: DUE + 5, blocker: { code: "unpushed" } };

test.each([
  ["as soon as its card is closed", { ignoredFiles: null }, 0],
  ["next on its date", {}, DUE],
  ["hourly once it is overdue", { overdue }, overdue.at + HOUR],
  ["at once when it is archived after that", { overdue, archivedAt: DUE + 6 }, DUE + 6],
  ["never while its card is open", { closedAt: null, ignoredFiles: null }, null],
  ["never again if it is pinned", { pinned: true }, null],
  ["never again if a worker has it", { workspaces: [{ ...worktree, worker: "big" }] }, null],
])("a workspace is looked at %s", (_, card, expected) => {
  expect(nextCleanupAt(closedCard(card), WEEK)).toBe(expected);
});

test("what must outlast a card is each workspace's last checkpoint, and unless it was merged, its unpublished work", () => {
  const job = (key, checkpoint, disposable = false) => ({
    kind: "job",
    input: { workspace: { key }, disposable },
    result: { checkpoint },
  });
  const steps = [
    job("1", "early"),
    job("1-race-b", "loser"),
    job("1", "last"),
    job("1", null),
    job("base", "base", true),
  ];
  const runs = [{ inputs: { branch: "laneway/1" }, steps }];
  const work = { unpublished: { checkpoint: "saved" }, race: [{ commit: "entry" }] };
  expect(describeLeftovers(closedCard({ work }), runs)).toMatchObject({
    branches: ["laneway/1"],
    needed: ["saved", "entry"],
    lastCheckpoints: ["last", "loser", "saved"],
  });
  expect(describeLeftovers(closedCard({ work, pullRequest: 2, mergeCommit: "merge" }), runs).needed).toEqual([]);
});
