import { newCard } from "../board/model/card.ts";
import type { Job } from "../board/model/job.ts";
import { cardKey } from "../board/model/repository.ts";
import { jobsOf } from "../board/model/run.ts";
import type { Context } from "./context.ts";
import { rememberRepository } from "./repositories.ts";

/** Ends the lanes that a lost or restored store knows nothing of, and leaves their work for their cards' next runs. */
export async function adoptStrays(context: Context): Promise<void> {
  const { store, runner } = context;
  const known = new Set(store.runs.live().flatMap((run) => jobsOf(run).map((job) => job.input.id)));
  const strays = ((await runner.unfinished?.()) ?? []).filter((job) => !known.has(job.id));
  await Promise.all(strays.map((job) => adopt(context, job)));
}

async function adopt(context: Context, job: Job): Promise<void> {
  const { store, runner, log } = context;
  const id = { repositoryId: job.repository.id, issue: job.issue };
  const { checkpoint } = await runner.recover(job, () => {});
  log.warn({ card: cardKey(id), run: job.runId, checkpoint }, "Ended a step that the store has no record of");
  // A run that the store knows to be over has had its work dealt with.
  if (job.disposable || store.runs.get(job.runId)?.endedAt) return;

  store.transaction(() => {
    if (!store.repositories.get(id.repositoryId)) rememberRepository(context, job.repository);
    const card = store.cards.get(id) ?? newCard(id, Date.now());
    const work = job.start && checkpoint && { parent: job.start.commit, checkpoint, merged: null, conflicted: [] };
    const workspaces = [...card.workspaces.filter(({ key }) => key !== job.workspace.key), job.workspace];
    store.cards.save({ ...card, workspaces, unpublished: work || card.unpublished });
    store.dirty.mark({ kind: "card", ...id });
  });
}
