import type { Run } from "../../board/model/run.ts";
import type { Step, StepKind, StepOutput } from "../../board/model/step.ts";
import type { Context } from "../context.ts";
import { begin } from "./begin.ts";
import { compose, openPullRequest, overlaps, push } from "./publisher.ts";

/** Performs a step that is the coordinator's own. Each is safe to repeat after a failure or a crash. */
export async function perform(
  context: Context,
  run: Run,
  step: Exclude<Step, { kind: "job" }>,
): Promise<StepOutput<StepKind>> {
  const { clones, store } = context;
  // The repository may have been renamed since the run started.
  const repository = store.repositories.get(run.repositoryId) ?? run.terms.repository;
  switch (step.kind) {
    case "turn":
      // The dispatcher gives out turns. One comes here only because its run was told to stop.
      return { lanes: [], stopped: true };
    case "begin":
      return begin(context, run, repository);
    case "compose":
      return compose(context, run, repository, step.input);
    case "diff":
      return clones.diff(repository.id, step.input.from, step.input.to);
    case "patch":
      return clones.patch(repository.id, step.input.from, step.input.to, step.input.limit, step.input.paths);
    case "overlay":
      return clones.overlay(repository.id, step.input.base, step.input.from, step.input.paths);
    case "overlaps":
      return overlaps(context, run, step.input);
    case "push":
      return push(context, run, repository, step.input);
    case "pull-request":
      return openPullRequest(context, run, repository, step.input);
  }
}
