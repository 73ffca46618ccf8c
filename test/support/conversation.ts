import { until } from "./until.ts";

/** A card whose first run has handed off. */
export async function inReview(stage, { script, ...repository } = {}) {
  const repo = await stage.repo(repository);
  const card = await repo.issue({ script, lane: "coder" });
  const handoff = await card.handsOff();
  const pull = repo.card(handoff.pullRequest);
  return { repo, card, handoff, pull };
}

/** A card whose lane has written `draft.txt` and is still at work. */
export async function running(stage, repository) {
  const repo = await stage.repo(repository);
  const card = await repo.issue({ script: "echo $CALL >> draft.txt; [ $CALL != 1 ] || hold", lane: "coder" });
  await card.holding();
  await card.reaches("running");
  return { repo, card };
}

export async function reactionsTo(repo, comment) {
  const reactions = await repo.call(`GET /issues/comments/${comment.id}/reactions`);
  return reactions.map((reaction) => reaction.content);
}

/** Sends a command, and gives the reaction that it gets. */
export async function command(card, text, options) {
  const comment = await card.say(text, options);
  return until(`a reaction to ${text}`, async () => (await reactionsTo(card.repo, comment))[0]);
}

/** Asks for the card's status. Once the answer is there, so is the effect of all that came before. */
export async function askStatus(card) {
  const answers = async () => (await card.replies()).filter((reply) => reply.includes("**Next:**"));
  const before = (await answers()).length;
  await card.say("/lane status");
  return until("an answer to /lane status", async () => (await answers())[before]);
}

/** GitHub's times are whole seconds, so two acts are in a known order only across one of these. */
export function nextSecond() {
  const second = Math.floor(Date.now() / 1000);
  return until("the next second", () => Math.floor(Date.now() / 1000) > second);
}
