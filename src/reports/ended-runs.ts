import type { Handoff } from "../board/model/handoff.ts";
import { divideByLane, type LanePart } from "../board/model/lane-parts.ts";
import { inSlices } from "../slices.ts";
import type { Store } from "../store/index.ts";
import { MINUTE_MS } from "./figures.ts";

/** A run is saved a moment after the time that it carries, so each look goes back this far before the last. */
const OVERLAP_MS = MINUTE_MS;

export type EndedRun = Pick<LanePart, "lane" | "outcome"> & Pick<Handoff, "usage">;

/** Each call gives the runs that have ended since the call before, once each, and reads no older history. */
export function watchEndedRuns(store: Store, from: number): (now: number) => Promise<EndedRun[]> {
  let lookedAt = from;
  let given = new Set<string>();
  let live: string[] = [];

  /** It does not wait, so calls that overlap get different runs. */
  function takeNewlyEnded(now: number): string[] {
    const candidates = new Set([...live, ...store.runs.idsSince(lookedAt - OVERLAP_MS)]);
    live = store.runs.live().map((run) => run.id);
    for (const id of live) candidates.delete(id);
    const ids = [...candidates].filter((id) => !given.has(id));
    given = candidates;
    lookedAt = now;
    return ids;
  }

  return async (now) => {
    const ended: EndedRun[] = [];
    for await (const id of inSlices(takeNewlyEnded(now))) {
      const run = store.runs.get(id);
      if (!run?.conclusion || (run.endedAt ?? 0) < from) continue;
      const { lane, outcome } = divideByLane(run, now);
      ended.push({ lane, outcome, usage: run.conclusion.handoff.usage });
    }
    return ended;
  };
}
