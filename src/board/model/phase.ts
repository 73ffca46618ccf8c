import type { CheckPurpose, Job, Mode } from "./job.ts";
import { type Run, runningJobs } from "./run.ts";

/** `preparing` is all that comes before set-up: the wait for a worker, the checkout and `prepare`. */
export type Phase = "preparing" | "setup" | "agent" | "review" | "checks" | "base" | "proof";

const CHECK_PHASES: Record<CheckPurpose, Phase> = { change: "checks", base: "base", proof: "proof" };

/** What each running job is doing, and since when. Only a race has several. */
export function listPhases(run: Run): { lane: string; phase: Phase; since: number }[] {
  return runningJobs(run).map(({ input: { lane, work }, stage, startedAt = run.startedAt }) => {
    if (!stage) return { lane, phase: "preparing", since: startedAt };
    return { lane, phase: stage.name === "setting-up" ? "setup" : phaseOfWork(work), since: stage.since };
  });
}

function phaseOfWork(work: Job["work"]): Phase {
  if (work.kind === "checks") return CHECK_PHASES[work.purpose ?? "change"];
  return work.mode === "review" ? "review" : "agent";
}

interface JobTitle {
  title: string;
  /** Completes the title, for a reader who does not know it. */
  aim: string;
}

const JOB_TITLES: Record<Mode | CheckPurpose | "repair" | "rework", JobTitle> = {
  work: { title: "Agent", aim: "this lane works on the task" },
  repair: { title: "Check repair", aim: "the agent fixes the checks that failed" },
  rework: { title: "Rework", aim: "the agent answers the second opinion" },
  split: { title: "Split", aim: "the agent plans sub-issues" },
  plan: { title: "Plan", aim: "the agent writes a plan, and changes nothing" },
  ask: { title: "Answer", aim: "the agent answers a question, and changes nothing" },
  review: { title: "Second opinion", aim: "this lane reviews the change" },
  change: { title: "Checks", aim: "they run on the change, and should pass" },
  base: { title: "Checks on the base", aim: "they run without the change, to see whether they passed before it" },
  proof: { title: "Test proof", aim: "the new tests run without the change, so they should fail here" },
};

/** What a job is for, as the operator reads it in a run's log and on its timeline. */
export function titleJob({ id, work }: Job): JobTitle {
  if (work.kind === "checks") return JOB_TITLES[work.purpose ?? "change"];
  // A job's id ends in its step's name.
  const followUp = (["repair", "rework"] as const).find((name) => new RegExp(`[-.]${name}\\.agent(-\\d+)?$`).test(id));
  return JOB_TITLES[followUp ?? work.mode];
}

/** A check's name, with what it ran on unless that is the change. */
export function nameCheck(name: string, purpose: CheckPurpose = "change"): string {
  return `Check ${name}${{ change: "", base: " on the base", proof: " without the change" }[purpose]}`;
}
