import { NO_DESCRIPTION } from "./description.ts";
import type { RunInputs } from "./inputs.ts";
import type { JobResult } from "./job.ts";
import type { Conclusion, Run } from "./run.ts";
import type { Step, StepKind } from "./step.ts";

const KEPT_FILES = 100;
/** What these steps gave is in the handoff, and no timeline shows them unless they failed. */
const MINOR_STEPS: StepKind[] = ["commit", "diff", "patch", "overlaps"];

/**
 * An ended run without its long texts: what the lane was told, and what programs printed. Its steps keep their times,
 * costs and commits, and its handoff stays, so the report and a later run of the card read it as before.
 */
export function pruneRun(run: Run, now: number): Run {
  const { inputs, steps, conclusion } = run;
  return {
    ...run,
    inputs: pruneInputs(inputs),
    steps: steps.filter(({ kind, error }) => error || !MINOR_STEPS.includes(kind)).map(pruneStep),
    progress: {},
    conclusion: conclusion && pruneConclusion(conclusion),
    prunedAt: now,
  };
}

function pruneInputs(inputs: RunInputs): RunInputs {
  const { title, question, schedule } = inputs.prompt;
  const lists = { comments: [], feedback: [], history: [], blockers: [], failedCi: [] };
  return {
    ...inputs,
    configText: null,
    pullRequestTemplate: null,
    lastReport: {},
    description: NO_DESCRIPTION,
    prompt: { title, body: "", ...lists, question: question && { ...question, remarks: [] }, schedule },
  };
}

function pruneStep(step: Step): Step {
  switch (step.kind) {
    case "fetch": {
      if (step.result?.kind !== "ready") return step;
      const { recent, related, conflict, ...start } = step.result;
      return { ...step, result: { ...start, ciOutputs: [] } };
    }
    case "job": {
      const { install, work, ...job } = step.input;
      const input = { ...job, work: work.kind === "agent" ? { ...work, task: "", repeated: undefined } : work };
      const isReview = work.kind === "agent" && work.mode === "review";
      return { ...step, input, result: step.result && pruneResult(step.result, isReview) };
    }
    case "pull-request":
      return { ...step, input: { ...step.input, body: "" } };
    default:
      return step;
  }
}

/** The handoff has what the lane reported. Only a review is judged by its own report. */
function pruneResult({ leftOut, report, ...result }: JobResult, isReview: boolean): JobResult {
  const checks = result.checks.map((check) => ({ ...check, output: "" }));
  return { ...result, report: isReview ? report : {}, logTail: "", checks, files: [] };
}

function pruneConclusion({ handoff, ...conclusion }: Conclusion): Conclusion {
  const { changedFiles, sinceLastHandoff } = handoff;
  const isLong = Math.max(changedFiles.length, sinceLastHandoff?.length ?? 0) > KEPT_FILES;
  const cut = isLong && {
    changedFiles: changedFiles.slice(0, KEPT_FILES),
    sinceLastHandoff: sinceLastHandoff?.slice(0, KEPT_FILES),
    shortened: true,
  };
  return { ...conclusion, handoff: { ...handoff, ...cut }, logTail: "", checkOutputs: [], diffLines: {} };
}
