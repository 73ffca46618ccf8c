import { describe, expect, test } from "vitest";
import { noteMarker } from "../../../src/board/messages/markers.ts";
import { flattenPoints } from "../../../src/board/model/inputs.ts";
import { because } from "../../../src/board/model/reason.ts";
import { newRequest } from "../../../src/board/model/request.ts";
import { isForSomebodyElse } from "../../../src/board/orders/addressee.ts";
import { gatherPromptContext } from "../../../src/board/prompt/context.ts";
import { buildFeedbackFile, feedbackSection } from "../../../src/board/prompt/feedback.ts";
import { operatorSchema } from "../../../src/config/operator.ts";
import { World } from "../decide-world.ts";

const config = operatorSchema.parse({ lanes: { coder: { agent: "command", command: ["true"] } } });
const [maintainer, reader] = ["maintainer", "reader"].map((login) => ({ login, kind: "person" }));
const self = { login: "laneway[bot]", kind: "self" };

function inReview() {
  const world = new World();
  world.say("/lane run");
  world.admit();
  world.finish("completed");
  world.settle();
  return world;
}

function gather(world, earlier = []) {
  return gatherPromptContext(world.facts(), world.card.approval, newRequest("revise", world.now), earlier, config);
}

/** What the lane gets of a thread with these comments, which are a second apart. */
function readThread(...comments) {
  const world = inReview();
  const post = { url: "", editor: null, minimized: false };
  const posts = comments.map((each, index) => ({ ...post, key: `c${index}`, at: 1000 * (index + 1), ...each }));
  world.openPull.threads = [{ key: "t", resolved: false, path: "a", line: 1, diffHunk: "", comments: posts }];
  return flattenPoints(gather(world).feedback).map(({ role, text }) => (role === "withheld" ? role : text));
}

describe("a thread", () => {
  const reply = { author: maintainer, body: "Do it" };

  test("does not give what a stranger changed after the writer's reply, or what was hidden", () => {
    const opening = { author: reader, body: "A typo" };
    expect(readThread({ ...opening, editor: reader, editedAt: 1000 }, reply)).toEqual(["A typo", "Do it"]);
    expect(readThread({ ...opening, editor: reader, editedAt: 2000 }, reply)).toEqual(["withheld", "Do it"]);
    expect(readThread({ ...opening, minimized: true }, reply)).toEqual(["withheld", "Do it"]);
  });

  test("that was answered is known by GitHub's record alone, and a stranger cannot reopen or settle it", () => {
    const answer = { author: self, body: `${noteMarker("answer:c0")}\nDone` };
    expect(readThread(reply, answer, { author: reader, body: "No" })).toEqual([]);
    expect(readThread(reply, { ...answer, author: reader })).toEqual(["Do it", "withheld"]);
    expect(readThread(reply, answer, reply)).toEqual(["Do it", "Done", "Do it"]);
  });
});

test("feedback that does not fit the task is given whole as a file", () => {
  const point = (text) => ({ key: "k", author: "maintainer", url: "", text });
  const feedback = [point("short"), point(`${"long ".repeat(13_000)}END`)];
  expect(feedbackSection({ feedback })).toContain("LANEWAY_INPUTS/feedback.md");
  expect(buildFeedbackFile({ feedback })).toMatch(/short.*END/s);
  expect(buildFeedbackFile({ feedback: feedback.slice(0, 1) })).toBeNull();
});

test("a run whose set-up failed is no earlier attempt", () => {
  const world = inReview();
  const failedBy = (reason) => ({
    inputs: { request: { purpose: "work" }, prompt: {} },
    conclusion: { handoff: { lane: "coder", attempt: 1, outcome: "failed", agent: {} }, reason, logTail: reason.code },
  });
  const earlier = [failedBy(because("setupFailed", { detail: "" })), failedBy(because("cutShort"))];
  expect(gather(world, earlier).history).toMatchObject([{ logTail: "cutShort" }]);
});

test("the status is true of a maintainer's edit during a run: the next run gets it, with no new approval", () => {
  const world = new World();
  world.say("/lane run");
  world.admit();
  world.now += 5000;
  const original = { editor: maintainer, at: world.issue.createdAt, body: world.issue.body };
  world.issue.body = "Say goodbye.";
  world.issue.revisions = [original, { editor: maintainer, at: world.now, body: world.issue.body }];
  world.settle();
  expect(world.card.shown.status.body).toContain("gets the new text when somebody next asks for a run");

  world.finish("completed");
  world.say("/lane revise");
  world.admit();
  world.settle();
  expect(world.started.map(({ inputs }) => inputs.prompt.body)).toEqual(["Say hello.", "Say goodbye."]);
  expect(world.card.shown.status.body).not.toContain("edited");
});

test.for([
  ["@colleague, do you remember why?", true],
  ["> Which colour?\n\nHey @colleague. Your call.", true],
  ["cc @acme/design", true],
  ["Do you remember why, @colleague?", true],
  ["Teal, as @colleague said.", false],
  ["@laneway teal", false],
  ["@coder use teal", false],
  ["@types/node 22 is fine", false],
  ["`@colleague` is the handle", false],
  ["Would a@example.com do?", false],
])("%j is for somebody else: %s", ([comment, expected]) => {
  expect(isForSomebodyElse(comment, inReview().facts(), config)).toBe(expected);
});
