import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { COLUMNS } from "../../../src/board/model/column.ts";
import { isPending } from "../../../src/board/model/step.ts";
import { planNextSteps } from "../../../src/board/run/plan.ts";
import { readTimeline } from "../../../src/reports/timeline.ts";
import { openStore } from "../../../src/store/index.ts";
import { listCuts } from "./cuts.ts";

const cuts = listCuts();
const stories = [...new Set(cuts.map(({ story }) => story))];
const PHASES = {
  "check-repair": ["Agent", "Checks", "Checks on the base"],
  "second-opinion": ["Agent", "Second opinion"],
  split: ["Split"],
};

test.each(stories)(
  "every recorded store of %s opens, and today's plan goes on from the very steps that it holds",
  (story) => {
    const folder = mkdtempSync(join(tmpdir(), "laneway-cuts-"));
    onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    let replayed = 0;
    const titles = new Set();

    for (const [index, cut] of cuts.filter((each) => each.story === story).entries()) {
      cut.unpack(join(folder, `${index}`));
      const store = openStore(join(folder, `${index}`));
      for (const card of COLUMNS.flatMap((column) => store.cards.inColumn(column))) {
        expect(store.cards.snapshot(card).issue.number, cut.name).toBe(card.issue);
        for (const run of store.runs.forCard(card)) {
          const next = planNextSteps(run);
          expect(next.error, cut.name).toBeUndefined();
          // The release did not record these.
          delete next.conclusion?.handoff.testProof?.failure;
          delete next.conclusion?.reason.params.opinionAsks;
          delete next.conclusion?.handoff.totalsSinceLastHandoff;
          // A run that had ended comes to the same end, without one more step.
          if (run.conclusion)
            expect(JSON.parse(JSON.stringify(next.conclusion ?? next)), cut.name).toEqual(run.conclusion);
          else expect(next.steps ?? [], cut.name).toEqual(expect.arrayContaining(run.steps.filter(isPending)));
          replayed += 1;
          for (const { title, startedAt, seconds } of readTimeline(run, Date.now())) {
            expect(startedAt + (seconds ?? 0), cut.name).toBeGreaterThanOrEqual(run.startedAt);
            titles.add(title);
          }
        }
      }
      store.close();
    }
    expect(replayed).toBeGreaterThan(20);
    expect([...titles]).toEqual(expect.arrayContaining(PHASES[story] ?? ["Agent"]));
  },
);
