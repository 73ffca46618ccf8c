import { listPaths } from "../model/change.ts";
import type { Conflict } from "../model/step.ts";
import type { Plan } from "./replay.ts";
import { type Checked, perform } from "./state.ts";

const WITHOUT_MARKERS: Conflict["files"][number]["kind"][] = ["binary", "deleted-here", "deleted-there"];

/** Markers that remain stop a commit. A conflict that has none would pass unseen, so the handoff names it. */
export function* findUntouchedConflicts(checked: Checked): Plan<Checked> {
  const { conflict, work, baseSha } = checked.start;
  const unmarked = conflict?.files.filter(({ kind }) => WITHOUT_MARKERS.includes(kind)) ?? [];
  if (unmarked.length === 0 || work.checkpoint === null) return checked;
  const range = { base: baseSha, from: work.checkpoint, to: checked.commit.sha };
  const touched = new Set(listPaths(yield* perform(checked, "conflicts.diff", "diff", range)));
  return { ...checked, untouchedConflicts: unmarked.map(({ path }) => path).filter((path) => !touched.has(path)) };
}
