import { type Handoff, OUTCOMES } from "./handoff.ts";
import type { Ending, Job, JobResult } from "./job.ts";
import { isOpinion } from "./report.ts";
import type { Purpose } from "./request.ts";
import { listJobs, pendingSlot, type Run } from "./run.ts";
import type { Step } from "./step.ts";
import { addUsage, isPartial, UNKNOWN_USAGE, type Usage } from "./usage.ts";

// A review, a race and a failover put several lanes into one run, and each of them can end in its own way.

/** A live run is `queued` while it waits for a lane, as when its own is paused. */
export const RUN_OUTCOMES = ["queued", "running", ...OUTCOMES] as const;

export type RunOutcome = (typeof RUN_OUTCOMES)[number];

/** What one lane did in a run. */
export interface LanePart {
  lane: string;
  purpose: Purpose;
  /** A review that gave its opinion is `no-changes`, like any other work that only reads. */
  outcome: RunOutcome;
  seconds: number;
  dollars: number | null;
}

/** The run's own lane and outcome, and the parts that other lanes had in it. */
export function divideByLane(run: Run, now: number): { lane: string; outcome: RunOutcome; otherLanes: LanePart[] } {
  const parts = listParts(run, now);
  const { lane, lanes, request } = run.inputs;
  const handoff = run.conclusion?.handoff;
  const isReview = request.purpose === "review";
  const own = parts.filter(({ purpose }) => purpose === request.purpose);
  const lead =
    handoff && !isReview
      ? own.find((part) => part.lane === handoff.lane)
      : (own.find(({ outcome }) => !isFailure(outcome)) ?? own.at(-1));

  let outcome: RunOutcome = handoff?.outcome ?? (pendingSlot(run) ? "queued" : "running");
  // A review's handoff is of the author's change, however the review went.
  if (isReview && (outcome === "changed" || outcome === "no-changes"))
    outcome = lead?.outcome ?? (lacksOpinion(handoff) ? "failed" : "no-changes");
  return {
    lane: lead?.lane ?? (isReview ? undefined : handoff?.lane) ?? lanes[0] ?? lane,
    outcome,
    otherLanes: parts.filter((part) => part !== lead),
  };
}

/** Whether a reviewer was asked, and gave no opinion. */
export function lacksOpinion(handoff: Handoff | undefined): boolean {
  return handoff?.opinion ? !isOpinion(handoff.opinion) : false;
}

function listParts(run: Run, now: number): LanePart[] {
  const { purpose } = run.inputs.request;
  const jobs = listJobs(run).filter(({ startedAt, result }) => startedAt !== undefined || result);
  const parts = new Map<string, LanePart>();
  for (const job of jobs.filter(({ input }) => input.work.kind === "agent")) {
    const { lane } = job.input;
    const reviews = isReviewJob(job.input);
    const own = jobs.filter(({ input }) => input.lane === lane && isReviewJob(input) === reviews);
    // The part's last agent job decides its outcome.
    parts.set(`${lane} ${reviews}`, {
      lane,
      purpose: reviews ? "review" : purpose === "review" ? "revise" : purpose,
      outcome: reviews ? judgeReview(job.result) : judgeWork(run, job),
      seconds: Math.round(measureSeconds(own, now)),
      dollars: measureUsage(run, own).dollars,
    });
  }
  return [...parts.values()];
}

function isReviewJob({ work }: Job): boolean {
  return work.kind === "agent" && work.mode === "review";
}

function isFailure(outcome: RunOutcome): boolean {
  return outcome === "failed" || outcome === "timed-out";
}

export function judgeReview(result: JobResult | undefined): RunOutcome {
  if (!result) return "running";
  if (result.ending !== "completed") return judgeEnding(result.ending);
  return isOpinion(result.report) ? "no-changes" : "failed";
}

function judgeWork({ conclusion }: Run, { input, result }: Step<"job">): RunOutcome {
  const entry = conclusion?.handoff.race?.find(({ lane }) => lane === input.lane);
  if (entry) return entry.outcome;
  if (result && result.ending !== "completed") return judgeEnding(result.ending);
  return conclusion?.handoff.outcome ?? "running";
}

export function judgeEnding(ending: Exclude<Ending, "completed">): "stopped" | "timed-out" | "failed" {
  if (ending === "stopped" || ending === "steered" || ending === "interrupted") return "stopped";
  return ending === "timed-out" ? ending : "failed";
}

/** A running job counts up to now, whether or not it prints anything. */
export function measureSeconds(jobs: Step<"job">[], now: number): number {
  return jobs.reduce(
    (sum, { result, startedAt = now }) => sum + (result?.seconds ?? Math.max(0, now - startedAt) / 1000),
    0,
  );
}

/** What these jobs have reported so far. It is `partial` where some of their agents reported nothing. */
export function measureUsage(run: Run, jobs: Step<"job">[]): Usage & { partial: boolean } {
  const usages = jobs
    .filter(({ input }) => input.work.kind === "agent")
    .flatMap(({ name, result }) => (result ?? run.progress[name])?.usage ?? []);
  const total = usages.reduce(addUsage, UNKNOWN_USAGE);
  return { ...total, partial: isPartial(total, usages) };
}
