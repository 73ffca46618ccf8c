import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { ConfigError } from "../../config/problems.ts";
import { type Profile, profileSchema, workerNameSchema } from "../protocol.ts";
import { Records } from "../records.ts";

type Identity = Omit<Profile, "lanes">;

/** The name stays with the data folder, since so do the workspaces that cards know by that name. */
export function loadIdentity(dataDir: string, chosenName: string | undefined): Identity {
  const records = new Records<Identity>(dataDir, "identity", profileSchema.omit({ lanes: true }));
  const saved = records.get("worker");
  const id = saved?.id ?? randomBytes(8).toString("hex");
  const name = workerNameSchema.safeParse(chosenName ?? saved?.name ?? defaultName(id));
  if (!name.success) throw new ConfigError(`--name: ${name.error.issues[0]?.message}`);
  records.save("worker", { id, name: name.data });
  return { id, name: name.data };
}

function defaultName(id: string): string {
  const host = /\w[\w-]{0,40}/.exec(hostname())?.[0] ?? "worker";
  return `${host}-${id.slice(0, 4)}`;
}
