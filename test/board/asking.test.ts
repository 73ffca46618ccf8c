import { expect, test } from "vitest";
import { BODY_LIMIT } from "../../src/board/messages/markers.ts";
import { World } from "./decide-world.ts";

/** A card whose plan is made, and not yet posted. */
function planned(summary, steers = []) {
  const world = new World();
  world.report = { summary };
  world.say("/lane plan");
  for (const text of steers) world.say(`/lane steer ${text}`);
  world.admit();
  world.finish("completed");
  return world;
}

const findPlan = (world) => world.issue.timeline.findLast(({ body }) => body?.startsWith("<!-- laneway:plan"));
const lastReply = (world) => world.written.findLast(({ marker }) => marker?.includes("laneway:note")).body;

function approve(world) {
  world.now += 1000;
  world.say("/lane run");
  world.admit();
  return world.run.inputs;
}

test("an order that came before the plan's comment does not approve it, even within the same second", () => {
  const world = planned("Edit a.ts.");
  world.say("/lane run");
  world.say(world.outbox.find(({ key }) => key.startsWith("handoff:")).write.body, {
    login: "laneway[bot]",
    kind: "self",
  });
  world.settle();
  expect(lastReply(world)).toContain("the latest plan was not on the issue");
  expect(world.card.column).toBe("blocked");
  expect(approve(world)).toMatchObject({ request: { purpose: "work" }, prompt: { plan: "Edit a.ts." } });
});

test.for([
  ["a writer's edit counts", { editor: { login: "maintainer", kind: "person" } }, "Edit b.ts."],
  ["a bot's does not", { editor: { login: "other[bot]", kind: "bot" } }, "Edit a.ts."],
  ["hiding it withdraws it", { minimized: true }, undefined],
])("of a plan's comment, %s", ([, change, plan]) => {
  const world = planned("Edit a.ts.");
  world.settle();
  const comment = findPlan(world);
  Object.assign(comment, { body: comment.body.replace("a.ts", "b.ts").replaceAll("\n", "\r\n") }, change);
  expect(approve(world).prompt.plan).toBe(plan);
});

test("a lane gets no part of a plan that its comment does not show", () => {
  const hidden = '<!-- SECRET -->\n\n[unused]: https://example.com "SECRET"\n\n<!-- laneway:next -->\n**Bold.**\n\n';
  const world = planned(`${hidden}\`\`\`sh\n> npm test\n\`\`\`\n\n${"Long. ".repeat(6000)}SECRET`);
  world.settle();
  expect(findPlan(world).body.length).toBeLessThan(BODY_LIMIT);
  const { plan } = approve(world).prompt;
  expect(plan).toMatch(/^\*\*Bold\.\*\*\n\n```sh\n> npm test\n```\n\nLong\..*…\n\nThe rest was cut/);
  expect(plan).not.toContain("SECRET");
});

test.for(["\n", "\r\n"])("a plan's comment lists its steers, which are no part of the plan: %j", (lineEnd) => {
  const world = planned("- [ ] Edit a.ts.", ["Use the cache,\n\n@somebody.", "Keep `b.ts`."]);
  world.settle();
  const comment = findPlan(world);
  expect(comment.body).toMatch(/Steers\*\*\n\n- \[`maintainer`.*: Use the cache, @\u200bsomebody.\n- .*: Keep `b.ts`/);
  comment.body = comment.body.replaceAll("\n", lineEnd);
  expect(approve(world).prompt.plan).toBe("- [ ] Edit a.ts.");
});

test("a long plan with many long steers fits in its comment", () => {
  const world = planned("a\n".repeat(15_000), Array(12).fill("< ".repeat(4000)));
  world.settle();
  expect(findPlan(world).body.length).toBeLessThan(BODY_LIMIT);
});

test("a plan ends with its pull request, and its approval outlives the store", () => {
  const world = planned("Edit a.ts.");
  world.settle();
  approve(world);
  world.finish("completed");
  world.settle();
  world.restore();
  world.settle();
  expect(world.card.plan).toBe("Edit a.ts.");
  world.endPull("closed");
  world.settle();
  expect(approve(world).prompt.plan).toBeUndefined();
});

test("with only a question open, a steer starts no rework and a stop moves no card", () => {
  const world = new World();
  approve(world);
  world.finish("completed");
  world.settle();
  world.say("/lane ask Why?");
  world.say("/lane steer I meant the other file.");
  world.settle();
  expect(lastReply(world)).toContain("The lane is only answering a question");
  world.say("/lane stop");
  world.settle();
  expect(lastReply(world)).toContain("The question was not answered");
  expect(world.card).toMatchObject({ column: "review", questions: { open: [], queue: null } });
});
