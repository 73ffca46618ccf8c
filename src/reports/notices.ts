import { clock } from "../clock.ts";
import { CLOCK_FIX, describeSkew } from "../clock-keeper.ts";
import type { OperatorConfig } from "../config/operator.ts";
import type { Store } from "../store/index.ts";
import { describeHolds } from "./lanes.ts";
import { listProblems } from "./problems.ts";
import { listSettingsNotices } from "./settings.ts";

/** An archived repository can have one for each card, and each card's page has its own. */
const MOST_PROBLEMS = 3;

/** What needs the operator and is no single card's reason. It stands above the board, in a browser or a terminal. */
export function listNotices(store: Store, config: OperatorConfig, now: number): string[] {
  const brokenConfigs = store.repositories
    .all()
    .filter((repository) => repository.installed && repository.configProblem !== null)
    .map((repository) => `${repository.fullName} has an invalid config: ${repository.configProblem}`);
  const skew = describeSkew(clock.skew());
  const wrongClock = skew === null ? [] : [`${skew} ${CLOCK_FIX}`];
  const settings = listSettingsNotices(config.dataDir).map(({ why, next }) => `${why} ${next}`);
  return [
    ...settings,
    ...describeHolds(store, config, now),
    ...wrongClock,
    ...brokenConfigs,
    ...describeProblems(store),
  ];
}

function describeProblems(store: Store): string[] {
  const problems = listProblems(store).map(({ subject, why, next }) => `${subject}: ${why} ${next}`);
  const hidden = problems.length - MOST_PROBLEMS;
  return hidden > 0
    ? [...problems.slice(0, MOST_PROBLEMS), `And ${hidden} more, which "laneway doctor" lists.`]
    : problems;
}
