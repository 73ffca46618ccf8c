import { existsSync } from "node:fs";
import { stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { clock } from "../../clock.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { ADAPTERS, getLaneHome } from "./lane.ts";

/** However short `logRetention` is, a card that waits for its review can still go on with its conversation. */
const SHORTEST_MS = 90 * 24 * 60 * 60_000;
/** Dates the first look at this data folder, so that what an earlier release left gets a whole period too. */
const FIRST_LOOK = "conversations.since";

/** Deletes the conversations that have not been added to for `logRetention`. A card that comes back starts a new one. */
export async function pruneConversations(config: OperatorConfig): Promise<void> {
  const keptMs = Math.max(config.logRetention, SHORTEST_MS);
  const marker = join(config.dataDir, FIRST_LOOK);
  if (!existsSync(marker)) await writeFile(marker, "");
  if (clock.earliest() - (await stat(marker)).mtimeMs < keptMs) return;

  for (const [name, lane] of Object.entries(config.lanes)) {
    const paths = (ADAPTERS[lane.agent].conversations ?? []).flatMap((folder) => ["-o", "-path", `./${folder}/*`]);
    const home = getLaneHome(name, config);
    if (paths.length === 0 || !existsSync(home)) continue;
    const isOld = ["-mmin", `+${Math.ceil((keptMs + Math.max(0, clock.skew())) / 60_000)}`];
    const holdsNothing = ["(", "-type", "f", "-o", "-type", "d", "-empty", ")"];
    // A lane can write here meanwhile. Unlike a walk by path, `find` cannot be led outside by a folder turned into a link.
    await execa("find", [".", "(", ...paths.slice(1), ")", ...isOld, ...holdsNothing, "-delete"], { cwd: home });
  }
}
