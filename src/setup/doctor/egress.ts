import type { OperatorConfig } from "../../config/operator.ts";
import type { Machine } from "../ports.ts";
import { ok, type Verdict, warning } from "./finding.ts";

export async function egressVerdict(machine: Machine, config: OperatorConfig): Promise<Verdict> {
  if (config.egress === "open") {
    const granting = [...Object.values(config.lanes), ...Object.values(config.repositories)];
    const unused = granting.some(({ hosts }) => hosts.length > 0)
      ? ' The "hosts" that you granted have no effect while it is open.'
      : "";
    return warning(
      `It is open, so a lane can send its key and the repository anywhere, and reach this machine's services.${unused}`,
      'Set "egress: allow-list", which needs bubblewrap and socat.',
    );
  }
  await machine.createSandbox({ config, hidden: [] });
  return ok(
    'A lane reaches only its model and the granted "hosts". Codex, Claude Code, OpenCode and Gemini never see ' +
      "their API key. A subscription lane can still read its login, and any other program can read the keys that it is given.",
  );
}
