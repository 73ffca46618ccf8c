import { COLUMNS } from "../board/model/column.ts";
import type { Repository, RepositoryRef } from "../board/model/repository.ts";
import { parseRepositoryConfig } from "../config/parse.ts";
import { DEFAULT_REPOSITORY_CONFIG } from "../config/repository.ts";
import type { Context } from "./context.ts";

export const ISSUES_BOOKMARK = "issues";

/** Records where a repository is now. Its cards wake if the App has just got it back. */
export function rememberRepository(context: Context, ref: RepositoryRef): Repository {
  const known = context.store.repositories.get(ref.id);
  const { id, installationId, fullName, cloneUrl } = ref;
  const unread = { config: DEFAULT_REPOSITORY_CONFIG, configText: null, configProblem: null, projectSince: 0 };
  const repository = { ...(known ?? unread), id, installationId, fullName, cloneUrl, installed: true };
  if (JSON.stringify(repository) !== JSON.stringify(known)) context.store.repositories.save(repository);
  if (known?.installed === false) rereadUnfinished(context, id);
  return repository;
}

export function forgetRepository({ store, signals }: Context, repository: Repository): void {
  store.repositories.save({ ...repository, installed: false });
  for (const column of COLUMNS.filter((each) => each !== "done" && each !== "backlog")) {
    for (const card of store.cards.inColumn(column, { repositoryId: repository.id })) {
      store.cards.save({ ...card, gone: card.gone ?? "uninstalled" });
      signals.settle(card);
    }
  }
}

/** Takes in the text of the repository's config. While it is broken, the last valid config stays in use. */
export function rememberConfig(context: Context, repositoryId: number, text: string | null): Repository | null {
  const { store } = context;
  const known = store.repositories.get(repositoryId);
  if (!known || known.configText === text) return known;

  const parsed = parseRepositoryConfig(text);
  const config = "config" in parsed ? parsed.config : known.config;
  const repository: Repository = {
    ...known,
    config,
    configText: text,
    configProblem: "problem" in parsed ? parsed.problem : null,
    projectSince: meaningOfDrags(config) === meaningOfDrags(known.config) ? known.projectSince : Date.now(),
  };
  store.repositories.save(repository);
  // Issues that were passed over may have labels that mean something now.
  if (JSON.stringify(config.labels) !== JSON.stringify(known.config.labels)) {
    store.repositories.saveBookmark(repositoryId, ISSUES_BOOKMARK, null);
  }
  rereadUnfinished(context, repositoryId);
  return repository;
}

/** A drag that was made under other settings did not mean what it would mean now. */
function meaningOfDrags({ project, wholeBoard, columns }: Repository["config"]): string {
  return JSON.stringify([project, wholeBoard, columns]);
}

/** Backlog can be long, and only those of its cards that report a broken config have anything to change. */
function rereadUnfinished({ store, signals }: Context, repositoryId: number): void {
  for (const column of COLUMNS.filter((each) => each !== "done")) {
    const cards = store.cards.inColumn(column, { repositoryId });
    for (const card of cards.filter((each) => column !== "backlog" || each.reason.code === "badConfig"))
      signals.reread(card);
  }
}
