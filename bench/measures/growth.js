import { gatedLane, timeCard } from "../rig/gate.js";
import { boardWith } from "../rig/history.js";
import { UNPACED } from "../rig/laneway.js";
import { timed } from "../rig/rows.js";

const STARTS = 3;
const EVENTS = 7;
/** What still counts as constant, given the noise in so few samples. */
const CONSTANT = 1.2;
const LINEAR = 10;

/** A board of 10,000 cards, in turn with one of 1,000 as its baseline. */
export async function growth(rig) {
  const gate = gatedLane(rig);
  const config = { github: UNPACED, lanes: { gated: gate.config } };
  const many = { ...(await boardWith(rig, 10_000)), starts: [], events: [] };
  const few = { ...(await boardWith(rig, 1000)), starts: [], events: [] };

  for (let round = 0; round < STARTS; round++) {
    for (const { laneway, starts } of [many, few]) {
      await laneway.program.stop();
      starts.push(await laneway.start(config));
    }
  }
  for (let round = 0; round <= EVENTS; round++) {
    for (const { laneway, repository, events } of [many, few]) {
      const times = await timeCard(laneway, repository, gate);
      if (round > 0) events.push(times);
    }
  }

  const halves = (half) => [many, few].map(({ events }) => events.map((times) => times[half]));
  return [
    timed("Label to lane started, 10,000 cards against 1,000", ...halves("start"), CONSTANT),
    timed("Lane exit to pull request, 10,000 cards against 1,000", ...halves("publish"), CONSTANT),
    timed("Start-up, 10,000 cards against 1,000", many.starts, few.starts, LINEAR),
  ];
}
