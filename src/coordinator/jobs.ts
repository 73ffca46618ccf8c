import { setTimeout as sleep } from "node:timers/promises";
import { newCard } from "../board/model/card.ts";
import { cleanWork } from "../board/model/git.ts";
import { isLaneTrouble, type Job, type JobEvent, type JobResult } from "../board/model/job.ts";
import { planPause } from "../board/model/pause.ts";
import { cardKey } from "../board/model/repository.ts";
import { listJobs, measureSpend, type Run } from "../board/model/run.ts";
import type { Step } from "../board/model/step.ts";
import { toSpend } from "../board/model/usage.ts";
import { getAllowance } from "../board/rules/budget.ts";
import { clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import { FaultError } from "../faults.ts";
import type { JobListener } from "../lanes/index.ts";
import { saveCheckLogs } from "./attachments.ts";
import { rememberRepository } from "./repositories.ts";
import type { Needs } from "./services.ts";
import { requestRead } from "./tasks.ts";

/** Progress is stored at most this often, however talkative the lane. */
const PROGRESS_EVERY_MS = 5000;
const STORE_RETRY_MS = 500;

/** Records what a job reports while `perform` runs it, and then its result with all that follows from it. */
export async function runJobStep(
  needs: Needs<"closing" | "runner">,
  run: Run,
  step: Step<"job">,
  perform: (listener: JobListener) => Promise<JobResult>,
): Promise<void> {
  const { runner, closing } = needs;
  const result = await perform(createListener(needs, run, step));
  // The result has been paid for, and on a full disk this may be the only copy of it.
  for (let tries = 0; ; tries++) {
    try {
      return storeResult(needs, run, step, result);
    } catch (error) {
      if (!(error instanceof FaultError)) throw error;
      if (tries === 0 && "markUnfinished" in runner) runner.markUnfinished(step.input.id);
      await sleep(STORE_RETRY_MS, null, { signal: closing });
    }
  }
}

function storeResult(needs: Needs, run: Run, step: Step<"job">, result: JobResult): void {
  const { store } = needs;
  store.transaction(() => {
    const withoutLogs = saveCheckLogs(needs, step.input, result);
    store.runs.updateStep(run.id, step, (stored, { progress }) => {
      stored.result = { ...withoutLogs, checkpoint: result.checkpoint ?? stored.checkpoint ?? null };
      delete progress[step.name];
    });
    recordJobCost(needs, step.input, result);
    requestRead(store, run);
  });
}

/** Tells the job what is left of its card's tokens, so that its gateway can keep to that without the coordinator. */
export function addTokenAllowance({ store, config }: Needs, run: Run, job: Job): Job {
  const card = store.cards.get(run);
  if (!card || job.work.kind !== "agent") return job;
  const tokenAllowance = getAllowance(card, config).tokens - measureSpend(run, clock.now()).tokens;
  return { ...job, work: { ...job.work, tokenAllowance } };
}

function createListener(
  { store, config, closing, log }: Needs<"closing">,
  { id: runId, repositoryId, issue }: Run,
  step: Step<"job">,
): JobListener {
  const interval = Math.min(PROGRESS_EVERY_MS, config.github.progressEvery);
  let storedAt = 0;
  let pending: NodeJS.Timeout | undefined;

  function record(event: JobEvent): void {
    if (closing.aborted) return;
    if (event.type === "progress") storedAt = clock.now();
    try {
      store.transaction(() => {
        store.runs.updateStep(runId, step, (stored, run) => {
          if (event.type === "checkpoint") stored.checkpoint = event.commit;
          else if (event.type === "disk") stored.fullDisk = event.isFull ? { worker: event.worker ?? null } : undefined;
          else if (event.type !== "progress") stored.stage = { name: event.type, since: clock.now() };
          else if (!stored.result) run.progress[step.name] = event.progress;
          // This is also how a worker's job is taken up after a restart, when what was known of its disk may be stale.
          if (event.type === "started") Object.assign(stored, { worker: event.worker, fullDisk: undefined });
        });
        if (event.type !== "checkpoint")
          store.cards.update({ repositoryId, issue }, (card) => Object.assign(card, { lookAgainAt: 0 }));
      });
    } catch (error) {
      // The job's result says it all again.
      log.warn({ run: runId, problem: messageOf(error) }, "Could not record a step's progress");
    }
  }

  return (event): void => {
    if (event.type === "progress") {
      clearTimeout(pending);
      pending = setTimeout(() => record(event), Math.max(0, storedAt + interval - clock.now())).unref();
    } else record(event);
  };
}

/** Adds the job to today's spend, and pauses its lane if the trouble was the lane's. */
function recordJobCost({ store, config, log }: Needs, job: Job, result: JobResult): void {
  const now = clock.now();
  store.ledger.addSpend(now, toSpend(result.usage, result.seconds));
  const { lane } = job;
  const settings = config.lanes[lane];
  if (job.work.kind !== "agent" || !settings) return;

  const { ending, detail, retryAt } = result;
  const last = store.pauses.all().find((pause) => pause.lane === lane);
  if (isLaneTrouble(ending)) {
    const pause = planPause({ lane, cause: ending, detail, retryAt }, last, settings.rateLimitPause, now);
    store.pauses.set(pause);
    log.warn({ run: job.runId, ...pause }, "Lane paused");
  } else if (ending === "completed" && last?.until && last.until <= now) store.pauses.lift(lane);
}

/** Ends the lanes that a lost or restored store knows nothing of, and leaves their work for their cards' next runs. */
export async function adoptOrphanedJobs(needs: Needs<"runner">): Promise<void> {
  const { store, runner } = needs;
  const known = new Set(store.runs.live().flatMap((run) => listJobs(run).map((job) => job.input.id)));
  const unfinished = "unfinished" in runner ? await runner.unfinished() : [];
  await Promise.all(unfinished.filter((job) => !known.has(job.id)).map((job) => adopt(needs, job)));
}

async function adopt({ store, runner, log }: Needs<"runner">, job: Job): Promise<void> {
  const id = { repositoryId: job.repository.id, issue: job.issue };
  const { checkpoint } = await runner.recover(job, () => {});
  log.warn({ card: cardKey(id), run: job.runId, checkpoint }, "Ended a step that the store has no record of");
  // A run that the store knows to be over has had its work dealt with.
  if (job.disposable || store.runs.get(job.runId)?.endedAt) return;

  store.transaction(() => {
    if (!store.repositories.get(id.repositoryId)) rememberRepository(store, job.repository);
    const card = store.cards.get(id) ?? newCard(id, clock.now());
    const { retention } = card;
    retention.workspaces = [...retention.workspaces.filter(({ key }) => key !== job.workspace.key), job.workspace];
    if (job.start && checkpoint)
      card.work = { ...card.work, unpublished: { ...cleanWork(job.start.commit), checkpoint } };
    store.cards.save(card);
    requestRead(store, id);
  });
}
