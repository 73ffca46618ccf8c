import type { Run } from "../../board/model/run.ts";
import type { Step } from "../../board/model/step.ts";
import type { Store } from "../../board/ports/store.ts";

/** Changes a step in the run as it is stored now, since other steps and the card may have changed it meanwhile. */
export function updateStep<Kind extends Step>(
  store: Store,
  runId: string,
  step: Kind,
  change: (stored: Kind, run: Run) => void,
): void {
  const run = store.runs.get(runId);
  const stored = run?.steps.find((each): each is Kind => each.key === step.key);
  if (!run || !stored) return;
  change(stored, run);
  store.runs.save(run);
}
