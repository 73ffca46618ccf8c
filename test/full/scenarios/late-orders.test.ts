import { expect, test } from "vitest";
import { askStatus, inReview, nextSecond } from "../../support/conversation.ts";
import { openStage } from "../../support/stage.ts";

test("orders and endings that are read together act in the order that they came", async () => {
  const stage = await openStage();
  const [merged, closed, retried, unblocked] = await Promise.all([
    inReview(stage, { config: { closeOnMerge: false } }),
    inReview(stage),
    inReview(stage),
    inReview(stage),
  ]);
  const close = ({ card }) => card.onPullRequest("PATCH /pulls/NUMBER", { state: "closed" });
  await stage.stop();

  await merged.card.say("/lane block Wait for the release.");
  await closed.pull.say("/lane run");
  await unblocked.card.say("/lane block");
  await unblocked.card.say("/lane retry");
  await nextSecond();
  await nextSecond();
  await merged.card.merge();
  await close(closed);
  await close(retried);
  await retried.pull.say("/lane retry");
  await stage.start();

  expect(await askStatus(merged.card)).toContain("was merged");
  expect(await askStatus(closed.card)).toContain("was closed without merging");
  expect(await askStatus(unblocked.card)).toContain("awaits review");
  expect((await retried.card.handsOff(2)).branch).toBe(`${retried.handoff.branch}-2`);
  expect(closed.card.calls()).toHaveLength(1);
});
