import { ensureAccount } from "../actions/accounts.ts";
import type { Acting } from "../actions/announce.ts";
import type { Account, Repository } from "../state/accounts.ts";
import { found } from "../state/errors.ts";
import type { Hub } from "../state/hub.ts";
import type { Issue } from "../state/issues.ts";

export const HOME = { owner: "acme", name: "shop" };

export interface Where {
  /** `owner/name`; `acme/shop` if left out. */
  repo?: string;
}

export interface Who {
  /** A login; `maintainer` if left out. */
  by?: string;
}

export function accountNamed(hub: Hub, login: string): Account {
  return found(hub.account(login), `The simulator has no account ${login}. Add it with addUser.`);
}

export function repositoryNamed(hub: Hub, { repo = `${HOME.owner}/${HOME.name}` }: Where): Repository {
  return found(hub.repository(repo), `The simulator has no repository ${repo}. Add it with addRepository.`);
}

export function issueNamed(hub: Hub, number: number, where: Where): Issue {
  return found(repositoryNamed(hub, where).issues.get(number), `The repository has no issue ${number}.`);
}

export function actingAs(hub: Hub, { by }: Who = {}): Acting {
  return { hub, actor: by ? accountNamed(hub, by) : ensureAccount(hub, "maintainer", "User") };
}
