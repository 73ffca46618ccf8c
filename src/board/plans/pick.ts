import type { Effort } from "./effort.ts";

/** The change from one candidate to another is work like any other, so it goes on top and needs no force-push. */
export function pick(effort: Effort): void {
  const current = effort.race.find((entry) => entry.picked);
  const wanted = effort.race.find((entry) => entry.lane === effort.lane);
  if (!wanted) return;
  effort.work = {
    parent: current?.commit ?? effort.work.parent,
    checkpoint: wanted.commit,
    merged: null,
    conflicted: [],
  };
  effort.report = wanted.report;
  effort.race = effort.race.map((entry) => ({ ...entry, picked: entry === wanted }));
  effort.raceResults = effort.scope.run.terms.raceResults.map((each) => ({
    ...each,
    picked: each.lane === wanted.lane,
  }));
}

/** Rework is part of the picked result, and leaves with it at the next pick. People's commits and the base's stay. */
export function followPicked(effort: Effort, pushed: string): void {
  const { work, tip, scope } = effort;
  const isOwnWork = work.merged === null && (tip ?? work.parent) === work.parent;
  const justPicked = ["race", "pick"].includes(scope.run.terms.request.purpose);
  effort.race = effort.race.map((entry) =>
    entry.picked && isOwnWork && (justPicked || entry.commit === work.parent) ? { ...entry, commit: pushed } : entry,
  );
}
