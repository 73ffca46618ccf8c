import type { Card } from "../board/model/card.ts";
import { findLaneName, laneNames } from "../board/model/lanes.ts";
import type { Repository } from "../board/model/repository.ts";
import { clock } from "../clock.ts";
import { loadOperatorConfig } from "../config/load.ts";
import type { OperatorConfig } from "../config/operator.ts";
import { findStrandedSettings } from "../config/running.ts";
import { suggestion } from "../config/suggest.ts";
import { listProblems } from "../reports/problems.ts";
import { openStore, type Store } from "../store/index.ts";
import { findServerTime, readSavedClock } from "../store/saved-clock.ts";
import type { CardArgument, ConfigOptions } from "./options.ts";

// The daily commands work on the store itself, so it makes no difference whether the server is running.

export async function withStore<Result>(
  options: ConfigOptions,
  work: (store: Store, config: OperatorConfig) => Result | Promise<Result>,
): Promise<Result> {
  const config = findStrandedSettings(options.config)?.config ?? loadOperatorConfig(options.config);
  const saved = readSavedClock(config.dataDir);
  if (saved) clock.set(findServerTime(saved));
  const store = openStore(config.dataDir);
  try {
    store.check();
    return await work(store, config);
  } finally {
    store.close();
  }
}

export function findRepository(store: Store, fullName: string): Repository {
  const repository = store.repositories.byName(fullName);
  if (repository) return repository;
  const known = store.repositories.all().map((each) => each.fullName);
  const fix = known.length > 0 ? suggestion(fullName, known) : 'Install the App on it, and run "laneway start".';
  throw new Error(`Laneway knows no repository ${fullName}. ${fix}`);
}

export function findCard(store: Store, { repository, number }: CardArgument): Card {
  const repositoryId = findRepository(store, repository).id;
  const card = store.cards.byNumber(repositoryId, number);
  if (card) return card;
  const unread = listProblems(store, { repositoryId, issue: number }).find(({ action }) => action === "read");
  if (unread) throw new Error(`${unread.subject} is not a card yet. ${unread.why} ${unread.next}`);
  throw new Error(
    `${repository}#${number} is not a card. To make it one, give the issue a lane's label or comment "/lane run LANE" on it.`,
  );
}

/** The lane that a name or an alias stands for, in any letter case. */
export function findLane(config: OperatorConfig, written: string): string {
  const lane = findLaneName(config, written);
  if (lane !== null) return lane;
  const known = laneNames(config);
  const fix = known.length > 0 ? suggestion(written, known) : "There are no lanes in laneway.yml.";
  throw new Error(`There is no lane "${written}". ${fix}`);
}
