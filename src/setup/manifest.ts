import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";

const manifestSchema = z.looseObject({
  default_permissions: z.record(z.string(), z.enum(["read", "write"])),
  default_events: z.array(z.string()),
});

export type Manifest = z.infer<typeof manifestSchema>;

/** What the App needs from GitHub: `init` asks for it, and `doctor` checks that it was given. */
export function readManifest(): Manifest {
  return manifestSchema.parse(parse(readFileSync(new URL("../../app.yml", import.meta.url), "utf8")));
}
