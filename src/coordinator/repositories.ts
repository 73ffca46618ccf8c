import { isDeepStrictEqual } from "node:util";
import { COLUMNS } from "../board/model/column.ts";
import { type Repository, type RepositoryRef, repositoryRefSchema } from "../board/model/repository.ts";
import { syncRecords } from "../board/schedules.ts";
import { clock } from "../clock.ts";
import type { RepositoryConfig } from "../config/repository.ts";
import type { Store } from "../store/index.ts";
import { withConfig } from "../store/repositories.ts";
import { requestRead, type Task } from "./tasks.ts";

export const ISSUES_BOOKMARK = "issues";

/** Records where a repository is now. Its cards wake if the App has just got it back. */
export function rememberRepository(store: Store, ref: RepositoryRef): { repository: Repository; tasks: Task[] } {
  const known = store.repositories.get(ref.id);
  const unread = { configText: null, validConfigText: null, projectSince: 0 };
  const repository = withConfig({ ...(known ?? unread), ...repositoryRefSchema.parse(ref), installed: true });
  if (!isDeepStrictEqual(repository, known)) store.repositories.save(repository);
  return { repository, tasks: known?.installed === false ? rereadUnfinished(store, ref.id) : [] };
}

export function forgetRepository(store: Store, repository: Repository): Task[] {
  store.repositories.save({ ...repository, installed: false });
  const columns = COLUMNS.filter((column) => column !== "done" && column !== "backlog");
  const cards = columns.flatMap((column) => store.cards.inColumn(column, { repositoryId: repository.id }));
  for (const card of cards) store.cards.save({ ...card, gone: card.gone ?? "uninstalled", lookAgainAt: 0 });
  return cards.map((card) => ({ type: "decide", card }));
}

/** Takes in the text of the repository's config. */
export function rememberConfig(store: Store, repositoryId: number, configText: string | null): Task[] {
  const known = store.repositories.get(repositoryId);
  if (!known || known.configText === configText) return [];

  const repository = withConfig({ ...known, configText });
  const { config } = repository;
  // A drag that was made under other settings did not mean what it would mean now.
  const dragsMeanTheSame = isDeepStrictEqual(settingsOfDrags(config), settingsOfDrags(known.config));
  store.repositories.save({ ...repository, projectSince: dragsMeanTheSame ? known.projectSince : clock.now() });
  syncSchedules(store, repository);
  // Issues that were passed over may have labels that mean something now.
  if (!isDeepStrictEqual(config.labels, known.config.labels))
    store.repositories.saveBookmark(repositoryId, ISSUES_BOOKMARK, null);
  return rereadUnfinished(store, repositoryId);
}

export function syncSchedules(store: Store, repository: Repository): void {
  for (const record of syncRecords(repository, store.schedules.of(repository.id), clock.now()))
    store.schedules.save(record);
}

function settingsOfDrags({ project, wholeBoard, columns }: RepositoryConfig): unknown[] {
  return [project, wholeBoard, columns];
}

/** Backlog can be long, and only those of its cards that report a broken config have anything to change. */
function rereadUnfinished(store: Store, repositoryId: number): Task[] {
  return COLUMNS.filter((column) => column !== "done")
    .flatMap((column) => store.cards.inColumn(column, { repositoryId }))
    .filter(({ column, reason }) => column !== "backlog" || reason.code === "badConfig")
    .map((card) => requestRead(store, card));
}
