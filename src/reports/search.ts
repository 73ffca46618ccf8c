import type { RunOutcome } from "../board/model/lane-parts.ts";
import type { Store } from "../store/index.ts";
import type { Filter } from "../store/search.ts";

/** A search as a person gives it. */
export interface Search {
  q?: string;
  /** `owner/name`, or its id. */
  repository?: string;
  lane?: string;
  outcome?: RunOutcome;
}

/** `acme/shop#12`, or the address of an issue or a pull request. */
const REFERENCE = /([\w-]+\/[\w.-]+)(?:#|\/issues\/|\/pull\/)(\d+)/;
const NO_REPOSITORY = -1;

export function toFilter(store: Store, { q, repository, lane, outcome }: Search): Filter {
  const [, name = repository, number] = REFERENCE.exec(q ?? "") ?? [];
  const repositoryId = name === undefined ? undefined : findRepositoryId(store, name);
  return { repositoryId, text: number ? `#${number}` : q, lane, outcome };
}

export function findRepositoryId(store: Store, nameOrId: string): number {
  return /^\d+$/.test(nameOrId) ? Number(nameOrId) : (store.repositories.byName(nameOrId)?.id ?? NO_REPOSITORY);
}
