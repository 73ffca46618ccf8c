import type { Octokit, RestEndpointMethodTypes } from "@octokit/rest";
import { clock } from "../../clock.ts";
import { CLOCK_FIX, describeSkew } from "../../clock-keeper.ts";
import type { Environment } from "../../config/environment.ts";
import { serves } from "../../config/operator.ts";
import { messageOf } from "../../errors.ts";
import { getServerTime } from "../../github/transport/request.ts";
import { appClient, explainRefusal, siteOf } from "../clients.ts";
import { readManifest } from "../manifest.ts";
import type { Host } from "../ports.ts";
import { describeOldServer, readServerVersion } from "../server.ts";
import { ASK_AGAIN, examine, type Finding, failed, ok, type Verdict, warning } from "./finding.ts";
import { examineRepository } from "./repository.ts";

type App = NonNullable<RestEndpointMethodTypes["apps"]["getAuthenticated"]["response"]["data"]>;
type Installation = RestEndpointMethodTypes["apps"]["listInstallations"]["response"]["data"][number];

/** Enough deliveries to tell a blip from a broken address. */
const RECENT_DELIVERIES = 30;

/** GitHub sends these while the App is registered and installed, which is before Laneway can have started. */
const SET_UP_EVENTS = ["ping", "installation", "installation_repositories"];

/** Laneway works without this one, and Apps that an earlier version registered lack it. */
const FOR_TEAMS = "members: read";
const WITHOUT_TEAMS = "so no team can be asked for review. Everything else works.";

function missingPermissions(held: Record<string, string | undefined>): string[] {
  const needed = Object.entries(readManifest().default_permissions);
  const missing = needed.filter(([name, level]) => held[name] !== level && held[name] !== "write");
  return missing.map(([name, level]) => `${name}: ${level}`);
}

function settingsPage(app: App, apiUrl: string): string {
  const organization =
    "type" in app.owner && app.owner.type === "Organization" ? `/organizations/${app.owner.login}` : "";
  return `${siteOf(apiUrl)}${organization}/settings/apps/${app.slug}`;
}

function permissionsVerdict(app: App, settings: string): Verdict {
  const missing = missingPermissions(app.permissions);
  if (missing.length === 0) return ok("The App has all that it needs.");
  if (missing.every((permission) => permission === FOR_TEAMS)) {
    return warning(`The App lacks ${FOR_TEAMS}, ${WITHOUT_TEAMS}`, `Grant it at ${settings}/permissions.`);
  }
  return failed(`The App lacks ${missing.join(", ")}.`, `Grant them at ${settings}/permissions.`);
}

function eventsVerdict(app: App, settings: string, serverVersion: string | null): Verdict {
  const missing = readManifest(serverVersion).default_events.filter((event) => !app.events.includes(event));
  if (missing.length === 0) return ok("The App is subscribed to all that it needs.");
  const message = `The App is not subscribed to ${missing.join(", ")}, so Laneway notices those events only when it polls.`;
  return warning(message, `Subscribe at ${settings}/permissions.`);
}

function serverVerdict(version: string): Verdict {
  const tooOld = describeOldServer(version);
  return tooOld === null ? ok(`Enterprise Server ${version}.`) : warning(tooOld, "Upgrade it: cards may fail there.");
}

function clockVerdict(skew: number): Verdict {
  const problem = describeSkew(skew);
  return problem === null ? ok("It agrees with GitHub's.") : warning(problem, CLOCK_FIX);
}

function secretVerdict(environment: Environment, settings: string): Verdict {
  if (environment.webhookSecret !== undefined) return ok("WEBHOOK_SECRET is set.");
  return failed(
    "WEBHOOK_SECRET is not set.",
    `Put the same secret in .env and at ${settings}, or set "webhooks: false".`,
  );
}

async function deliveriesVerdict(client: Octokit, settings: string): Promise<Verdict> {
  const { data: deliveries } = await client.apps.listWebhookDeliveries({ per_page: RECENT_DELIVERIES });
  const lost = deliveries.filter(({ status_code: status }) => status < 200 || status >= 300);
  const [newest] = deliveries;
  if (newest === undefined) {
    return warning(
      "GitHub has sent no webhook lately.",
      `Label an issue. If GitHub still sends none, activate webhooks at ${settings}.`,
    );
  }
  if (lost.length === 0) return ok(`The last ${deliveries.length} arrived.`);

  const message = `${lost.length} of the last ${deliveries.length} did not arrive`;
  if (!lost.includes(newest)) return ok(`${message}, but the newest did. Polling finds the changes that were missed.`);
  const failure = `${message}. The newest: ${newest.status}.`;
  if (newest.status_code === 400) {
    return failed(failure, `The signature was refused. Put the same secret in WEBHOOK_SECRET and at ${settings}.`);
  }
  if (deliveries.every(({ event }) => SET_UP_EVENTS.includes(event))) {
    return warning(
      `GitHub has sent only the webhooks from setting up the App, and ${message}.`,
      "Start Laneway and label an issue, then run doctor again.",
    );
  }
  return failed(
    failure,
    `Start Laneway, check that GitHub can reach the webhook URL at ${settings}, and label an issue to send another. Or set "webhooks: false".`,
  );
}

export function installationVerdict(installation: Installation, app: App, served: number): Verdict {
  const page = installation.html_url;
  if (installation.suspended_at !== null) return failed("It is suspended.", `Unsuspend it at ${page}.`);
  const missing = missingPermissions(installation.permissions);
  // What the App itself lacks is reported once, and a personal account has no organization permissions to accept.
  const unaccepted = missing
    .filter((permission) => !missingPermissions(app.permissions).includes(permission))
    .filter(
      (permission) => installation.target_type === "Organization" || !/^(organization_|members:)/.test(permission),
    );
  if (unaccepted.some((permission) => permission !== FOR_TEAMS)) {
    return failed(`It has not accepted ${unaccepted.join(", ")}.`, `Accept them at ${page}.`);
  }
  if (unaccepted.length > 0)
    return warning(`It has not accepted ${FOR_TEAMS}, ${WITHOUT_TEAMS}`, `Accept it at ${page}.`);
  if (served > 0) return ok(`Repositories served: ${served}.`);
  return warning("None of its repositories is served.", `Choose repositories at ${page}, and list them under "serve".`);
}

async function* examineInstallation(installation: Installation, app: App, host: Host): AsyncGenerator<Finding> {
  const { config, environment } = host;
  const client = appClient(environment, installation.id);
  const active = installation.suspended_at === null;
  const repositories = active
    ? await client.paginate(client.apps.listReposAccessibleToInstallation, { per_page: 100 })
    : [];
  const served = repositories.filter((repository) => serves(config, repository.full_name) && !repository.archived);

  yield {
    check: `installation ${installation.account?.login}`,
    ...installationVerdict(installation, app, served.length),
  };
  for (const { owner, name, default_branch: defaultBranch } of served) {
    yield* examineRepository({
      client,
      where: { owner: owner.login, repo: name },
      defaultBranch,
      bot: `${app.slug}[bot]`,
      ...host,
    });
  }
}

async function* examineApp(app: App, host: Host): AsyncGenerator<Finding> {
  const { config, environment } = host;
  const client = appClient(environment);
  const settings = settingsPage(app, environment.apiUrl);
  const serverVersion = await readServerVersion(environment.apiUrl);
  if (serverVersion !== null) yield { check: "server", ...serverVerdict(serverVersion) };
  yield { check: "permissions", ...permissionsVerdict(app, settings) };
  if (config.webhooks) {
    yield { check: "events", ...eventsVerdict(app, settings, serverVersion) };
    yield { check: "webhook secret", ...secretVerdict(environment, settings) };
    yield examine("webhook deliveries", ASK_AGAIN, () => deliveriesVerdict(client, settings));
  }

  const installations = await client.paginate(client.apps.listInstallations, { per_page: 100 });
  if (installations.length === 0) {
    const fix = `Install it at ${app.html_url}/installations/new.`;
    yield { check: "installation", ...failed("The App is not installed anywhere.", fix) };
  }
  for (const installation of installations) yield* examineInstallation(installation, app, host);
}

/** The App as GitHub sees it, and each repository that it serves. Nothing is changed there. */
export async function* examineGitHub(host: Host): AsyncGenerator<Finding> {
  const { environment } = host;
  let app: App;
  let skew: number;
  try {
    const { data, headers } = await appClient(environment).apps.getAuthenticated();
    if (!data?.slug) throw new Error("The server at that address is not GitHub's API.");
    app = data;
    skew = clock.machine() - getServerTime({ headers });
  } catch (error) {
    yield { check: "App key", status: "failed", ...explainRefusal(error, environment) };
    return;
  }

  yield { check: "App key", ...ok(`${environment.apiUrl} knows it as ${app.name}.`) };
  yield { check: "clock", ...clockVerdict(skew) };
  try {
    yield* examineApp(app, host);
  } catch (error) {
    yield { check: "installation", ...failed(messageOf(error), ASK_AGAIN) };
  }
}
