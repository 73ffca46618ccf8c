import { existsSync } from "node:fs";
import type { Variables } from "../../config/environment.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import type { Machine } from "../ports.ts";
import { failed, ok, type Verdict, warning } from "./finding.ts";

export async function laneVerdict(
  machine: Machine,
  config: OperatorConfig,
  lane: string,
  variables: Variables,
): Promise<Verdict> {
  const { program, version, billing, problem } = await machine.describeLane(lane, config, variables);
  const obstacle = problem ?? (await machine.tryLane(lane, config, variables));
  if (obstacle !== null) return failed("It cannot run.", obstacle);

  const { agent, hosts = [], env = [], mcp = {} } = config.lanes[lane] ?? {};
  const listed = [...env, ...Object.values(mcp).flatMap((server) => server.env)];
  const unset = listed.filter((name) => !(name in variables));
  if (unset.length > 0) return warning(`${unset.join(", ")} is not set.`, 'Put it in .env, or take it out of "env".');
  if (agent === "acp" && config.egress === "allow-list" && hosts.length === 0) {
    return warning(
      "Laneway cannot tell which host serves this agent's model, so the allow-list blocks it.",
      'Add that host to "hosts" for this lane.',
    );
  }

  const facts = [program, version, billing && `billed by ${billing}`].filter(Boolean).join(", ");
  const neverSignedIn = billing === "subscription" && !existsSync(machine.laneHome(lane, config) ?? "");
  return neverSignedIn ? warning(`${facts}, and not yet signed in.`, `Run "laneway login ${lane}".`) : ok(`${facts}.`);
}
