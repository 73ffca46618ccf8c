import { installationJson, type Json, organizationJson, userJson } from "../json/accounts.ts";
import { issueJson } from "../json/issues.ts";
import { pullJson } from "../json/pulls.ts";
import { repositoryJson } from "../json/repositories.ts";
import type { Account, Installation, Repository } from "../state/accounts.ts";
import type { Hub } from "../state/hub.ts";
import type { Issue } from "../state/issues.ts";
import { opaqueId } from "../state/nodes.ts";

/** Who is doing something, and on which GitHub. */
export interface Acting {
  hub: Hub;
  actor: Account;
}

function listens({ app, suspendedAt }: Installation, event: string): boolean {
  return app.webhookUrl !== undefined && suspendedAt === null && app.events.includes(event);
}

/** Sends `event.action` to every App that listens there. The payload is built only if one does. */
export function announce({ hub, actor }: Acting, place: Repository | Account, name: string, payload: () => Json): void {
  const [event = "", action] = name.split(".");
  const repository = place.kind === "Repository" ? place : undefined;
  const owner = place.kind === "Repository" ? place.owner : place;
  for (const installation of hub.installations) {
    const installedHere = repository ? installation.repositories.has(repository) : installation.account === owner;
    if (!installedHere || !listens(installation, event)) continue;
    hub.webhooks.send(
      { installation, event, action: action ?? null, repositoryId: repository?.id ?? null },
      {
        action,
        repository: repository && repositoryJson(repository),
        ...payload(),
        organization: owner.kind === "Organization" ? organizationJson(owner) : undefined,
        sender: userJson(actor),
        installation: { id: installation.id, node_id: opaqueId("II", installation.id) },
      },
    );
  }
}

/** The same change is an `issues` event on an issue and a `pull_request` event on a pull request. */
export function announceIssue(acting: Acting, issue: Issue, action: string, extra: Json = {}): void {
  const { pull, repository, number } = issue;
  if (pull)
    announce(acting, repository, `pull_request.${action}`, () => ({ number, pull_request: pullJson(pull), ...extra }));
  else announce(acting, repository, `issues.${action}`, () => ({ issue: issueJson(issue), ...extra }));
}

/** An App cannot opt out of the events about its own installations. */
export function announceInstallation(
  { hub, actor }: Acting,
  installation: Installation,
  name: string,
  extra: Json = {},
): void {
  const [event = "", action = null] = name.split(".");
  if (installation.app.webhookUrl === undefined) return;
  const payload = { action, installation: installationJson(installation), ...extra, sender: userJson(actor) };
  hub.webhooks.send({ installation, event, action, repositoryId: null }, payload);
}
