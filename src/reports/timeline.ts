import { asksForChanges } from "../board/model/handoff.ts";
import type { CheckPurpose, Job, JobResult } from "../board/model/job.ts";
import { judgeEnding, judgeReview, measureSeconds, measureUsage } from "../board/model/lane-parts.ts";
import { titleJob } from "../board/model/phase.ts";
import type { Run } from "../board/model/run.ts";
import { isPending, type Step, type StepKind } from "../board/model/step.ts";

export interface TimelinePhase {
  kind: "wait" | "git" | "setup" | "agent" | "review" | "checks";
  title: string;
  /** The lane of an agent, or of a race's entry. */
  lane: string | null;
  status: "running" | "done" | "stopped" | "failed";
  /** What came of it. */
  note: string;
  startedAt: number;
  /** Null where the release that ran it did not record this. */
  seconds: number | null;
  dollars: number | null;
}

type Verdict = Pick<TimelinePhase, "status" | "note">;

const RUNNING: Verdict = { status: "running", note: "" };
const DONE: Verdict = { status: "done", note: "" };

/** A wait or a set-up that is shorter than this is not worth a line of its own. */
const BRIEF_SECONDS = 1;

/** The other kinds of step are local, and take no time to speak of unless they fail. */
const GIT_TITLES: Partial<Record<StepKind, string>> = { fetch: "Fetch", push: "Push", "pull-request": "Pull request" };

/** A run's phases in the order in which they began. Those of a race overlap. */
export function readTimeline(run: Run, now: number): TimelinePhase[] {
  const phases: TimelinePhase[] = [];
  for (const step of run.steps) {
    if (step.kind === "job") phases.push(...describeJob(run, step, now));
    else if (step.kind === "slot") phases.push(...describeWait(run, step, findEnd(run, phases), now));
    else phases.push(...describeGitStep(run, step, now));
  }
  return phases;
}

/** When the last of these phases ended. */
export function findEnd({ startedAt }: Run, phases: TimelinePhase[]): number {
  return Math.max(startedAt, ...phases.map((phase) => phase.startedAt + (phase.seconds ?? 0) * 1000));
}

/** A slot records no time. It was waited for from the phase before it to the step after it. */
function describeWait(run: Run, step: Step<"slot">, startedAt: number, now: number): TimelinePhase[] {
  const next = run.steps.slice(run.steps.indexOf(step) + 1).find((each) => each.startedAt !== undefined);
  const seconds = Math.max(0, (next?.startedAt ?? run.endedAt ?? now) - startedAt) / 1000;
  const verdict = judgeSlot(step);
  if (verdict === DONE && seconds < BRIEF_SECONDS) return [];
  const lane = step.input.lanes[0] ?? null;
  return [{ kind: "wait", title: "Wait for a lane", lane, ...verdict, startedAt, seconds, dollars: null }];
}

function judgeSlot({ input, result }: Step<"slot">): Verdict {
  if (!result) return RUNNING;
  if (result.stopped) return { status: "stopped", note: "" };
  const isRefused = input.optional && result.lanes.length === 0;
  return isRefused ? { status: "stopped", note: "The lane was not available, so the run went on without it." } : DONE;
}

function describeGitStep(run: Run, step: Step, now: number): TimelinePhase[] {
  const { kind, startedAt, error } = step;
  const title = GIT_TITLES[kind] ?? (error && `Git ${kind}`);
  if (title === undefined || startedAt === undefined) return [];
  const endedAt = isPending(step) ? now : step.endedAt;
  const seconds = endedAt === undefined ? null : Math.max(0, endedAt - startedAt) / 1000;
  const lane = run.inputs.lanes.find((entrant) => step.name.startsWith(`race.${entrant}.`)) ?? null;
  return [{ kind: "git", title, lane, ...judgeGitStep(step), startedAt, seconds, dollars: null }];
}

function judgeGitStep({ kind, result, error }: Step): Verdict {
  if (error) {
    const status = ({ retry: "running", "give-up": "failed", stop: "stopped" } as const)[error.next];
    return { status, note: error.detail };
  }
  if (result === undefined) return RUNNING;
  if (kind !== "fetch" && kind !== "push" && kind !== "pull-request") return DONE;
  switch (result.kind) {
    case "ready":
    case "pushed":
      return DONE;
    case "open":
      return { status: "done", note: `#${result.number}${result.draft ? ", a draft" : ""}` };
    case "moved":
      return { status: "stopped", note: "The branch or its base had moved." };
    case "withheld":
      return { status: "stopped", note: "The card had been closed." };
    default:
      return { status: "failed", note: "detail" in result ? result.detail : "" };
  }
}

/** A job is two phases: getting its workspace ready, and its work. */
function describeJob(run: Run, step: Step<"job">, now: number): TimelinePhase[] {
  const { startedAt, stage, result } = step;
  if (startedAt === undefined) return [];
  const job = withCheckPurpose(run, step.input);
  const { work } = job;
  const isRace = run.inputs.lanes.length > 1;
  const seconds = measureSeconds([step], now);
  const verdict = result ? judgeJob(job, result) : RUNNING;
  const setup = { kind: "setup", title: "Set-up", lane: isRace ? job.lane : null, startedAt, dollars: null } as const;
  const neverStarted = result ? result.ending === "setup-failed" : stage?.name !== "started";
  if (neverStarted) return [{ ...setup, ...verdict, seconds }];

  const measured = Math.min(seconds, measureSetup(step, startedAt));
  const setupSeconds = measured < BRIEF_SECONDS ? 0 : measured;
  const phase: TimelinePhase = {
    kind: work.kind === "checks" ? "checks" : work.mode === "review" ? "review" : "agent",
    title: titleJob(job).title,
    lane: work.kind === "agent" || isRace ? job.lane : null,
    ...verdict,
    ...(!result && { note: run.progress[step.name]?.activity ?? "" }),
    startedAt: startedAt + setupSeconds * 1000,
    seconds: seconds - setupSeconds,
    dollars: measureUsage(run, [step]).dollars,
  };
  return setupSeconds > 0 ? [{ ...setup, ...DONE, seconds: setupSeconds }, phase] : [phase];
}

/** The runner's own figures come first, since the stage's time includes any wait for a worker. */
function measureSetup({ result, stage }: Step<"job">, startedAt: number): number {
  if (result?.setupSeconds !== undefined) return result.setupSeconds;
  if (result?.ending === "completed" && result.checks.length > 0) return result.seconds - sumCheckSeconds(result);
  return stage ? (stage.since - startedAt) / 1000 : 0;
}

function sumCheckSeconds({ checks }: JobResult): number {
  return checks.reduce((sum, check) => sum + check.seconds, 0);
}

/** Plan version 1 did not record what a job checked, but the commit that it started from tells. */
function withCheckPurpose({ steps }: Run, job: Job): Job {
  if (job.work.kind !== "checks" || job.work.purpose || !job.disposable) return job;
  const isProof = steps.some(({ kind, result }) => kind === "overlay" && result === job.start?.commit);
  return { ...job, work: { ...job.work, purpose: isProof ? "proof" : "base" } };
}

function judgeJob({ work }: Job, result: JobResult): Verdict {
  const { ending, detail, report } = result;
  if (ending === "steered") return { status: "stopped", note: "A steer ended it early." };
  if (ending !== "completed") return { status: judgeEnding(ending) === "stopped" ? "stopped" : "failed", note: detail };
  if (work.kind === "checks") return judgeChecks(work.purpose ?? "change", result);
  if (work.mode !== "review") return DONE;
  if (judgeReview(result) === "failed") return { status: "failed", note: "It gave no opinion." };
  return { status: "done", note: asksForChanges(report) ? "It asks for changes." : "It asks for no changes." };
}

function judgeChecks(purpose: CheckPurpose, result: JobResult): Verdict {
  const allPass = result.checks.every(({ status }) => status === "passed");
  const results = result.checks.map(({ name, status }) => `${name} ${status.replace("-", " ")}`).join(", ");
  const proof = allPass ? " without the change too" : ", as it should";
  const earlier = sumCheckSeconds(result) > result.seconds ? " (measured earlier)" : "";
  const note = `${results}${purpose === "proof" ? proof : ""}${earlier}`;
  return { status: allPass === (purpose === "proof") ? "failed" : "done", note };
}
