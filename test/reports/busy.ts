import { because } from "../../src/board/model/reason.ts";
import { DAY, HOUR, type SampleBoard, SITE, sampleBoard } from "./sample.ts";

export const HEAD = "a".repeat(40);
export const QUESTION =
  "Do the prices in the catalogue include VAT? The checkout adds 19% to them, but the product pages say that they are " +
  "final. I can treat them as net or as gross, and the two give different totals for every existing order.";

export function check(name: string, status = "passed") {
  return { name, status, seconds: 12 };
}

/** Stores a read of GitHub that shows the card's pull request with these CI jobs, given as their states by name. */
export function readPullRequest({ store, now }: SampleBoard, card, jobs = {}, headSha = HEAD) {
  const shared = { nodeId: "node", url: "", updatedAt: now, labels: [] };
  const issue = {
    ...{ ...shared, id: 1, number: card.issue, title: card.title, body: "", createdAt: 0, state: "open" },
    ...{ author: { login: "maintainer", kind: "person" }, timeline: [], revisions: [], linkedPullRequests: [] },
  };
  const pullRequest = {
    ...{ ...shared, number: card.pullRequest.number, state: "open", endedBy: null, endedAt: null, draft: false },
    ...{ headSha, baseSha: "", mergeCommit: null, conflicting: false, labelEvents: [], comments: [], reviews: [] },
    ...{ threads: [], baseCi: [] },
    ci: Object.entries(jobs).map(([name, state]) => ({ name, state, source: "actions", id: 1, summary: "" })),
  };
  const rest = { defaultBranch: "main", pullRequestTemplate: null, writers: {}, relatives: null, project: null };
  store.cards.saveSnapshot(card, { readAt: now, issue, pullRequest, ...rest });
}

/** A day's work: four cards that need a person, numbered 1 to 4 and not in the order of their waits, and some in every column. */
export function busyBoard() {
  const board = sampleBoard();
  const { now } = board;

  function inReview(issue, title, wait, lane, params, handoff, jobs) {
    const pullRequest = issue + 200;
    const reason = because("review", { pullRequest, ...params });
    const card = board.card(issue, { title, column: "review", reason, pullRequest, lane, movedAt: now - wait });
    board.run(card, { lane, ago: wait, handoff: { headSha: HEAD, pullRequest, ...handoff } });
    readPullRequest(board, card, jobs);
  }

  const testProof = { verdict: "proves", deleted: [], skipped: [] };
  const opinion = { lane: "claude", verdict: "approve", sentBack: false };
  const green = { checks: [check("test"), check("lint")], testProof, opinion };
  inReview(1, "The cart total ignores quantities", 0.4 * HOUR, "codex", {}, green, { build: "passed" });
  const red = { checks: [check("test", "failed"), check("lint")] };
  inReview(2, "Count the items in a cart", 5.2 * HOUR, "claude", { failing: ["test"] }, red, { build: "pending" });

  function blocked(issue, title, wait, reason, outcome) {
    const card = board.card(issue, { title, column: "blocked", reason, lane: "codex", movedAt: now - wait });
    board.run(card, { outcome, ago: wait });
  }

  blocked(3, "Add VAT to the total", DAY + 2 * HOUR, because("question", { question: QUESTION }), "needs-input");
  const failed = because("failed", { attempts: 2, detail: "The lane reached its time limit of 30m." });
  blocked(4, "Move the checkout to the new payment API", 2.5 * HOUR, failed, "timed-out");

  const checklist = [true, true, false].map((done) => ({ text: "Step", done }));
  board.running(5, { title: "Limit a line to 99 items" }, { activity: "Running npm test", checklist });
  board.running(6, { title: "Start a changelog", lane: "claude" }, { activity: "Editing CHANGELOG.md" }, 260_000);
  const busy = { column: "ready", lane: "codex", reason: because("laneBusy", { lane: "codex", limit: 1 }) };
  board.card(7, { title: "Write a returns policy", repositoryId: SITE, ...busy });
  const waiting = { column: "waiting", lane: "codex", reason: because("waiting", { issues: ["#1"] }) };
  board.card(8, { title: "Free shipping from 50 euros", ...waiting });
  board.card(9, { title: "Sell gift cards" });
  board.card(10, { title: "Remember a cart between visits" });
  board.run(board.merged(11, { title: "Format prices in euros", lane: "claude", pullRequest: 211 }), {
    lane: "claude",
  });
  return board;
}
