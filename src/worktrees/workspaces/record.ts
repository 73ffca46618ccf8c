import { randomBytes } from "node:crypto";
import { mkdir, readFile, realpath } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { type WorkspaceRef, workspaceFolder, workspaceRefSchema } from "../../board/model/job.ts";
import { WORKSPACE_KINDS } from "../../config/operator.ts";
import type { Clone } from "../clones/clone.ts";
import { ifPresent, replaceFile } from "../git/paths.ts";

/** The workspace cannot be made, and trying again will not help. The message names the cause and the fix. */
export class WorkspaceError extends Error {}

const baselineSchema = z.object({
  /** HEAD when the job began, and so the parent of its checkpoints. */
  commit: z.string(),
  /** The commit whose files the job began with, and its tree. */
  files: z.string(),
  tree: z.string(),
  /** The tree that the lane found: `tree`, plus whatever set-up did. */
  prepared: z.string(),
  /** Dates the checkpoints, so that the same files always make the same commit. */
  time: z.int(),
});

const installSchema = z.object({
  /** A hash of the command, the list of inputs and the operator's grants. */
  settings: z.string(),
  /** The folder where it was made, if that was not this workspace. */
  origin: z.string().nullable(),
  /** The trees that `prepare` began and ended with, and the git-ignored files that it made. Null until it succeeds. */
  result: z.object({ before: z.string(), after: z.string(), ignored: z.array(z.string()) }).nullable(),
});

const recordSchema = z.object({
  kind: z.enum(WORKSPACE_KINDS),
  /** The folder's real path when Laneway made it, relative to the data folder's. */
  place: z.string(),
  /** The job whose start the files have reached. Null while they are on their way there. */
  jobId: z.string().nullable().default(null),
  /** The run in which set-up last succeeded. */
  setupRunId: z.string().nullable().default(null),
  /** That run's lane was let in although set-up had failed, to mend the cause. */
  setupFailed: z.boolean().default(false),
  /** The tree on which set-up last succeeded. */
  setupTree: z.string().nullable().default(null),
  install: installSchema.nullable().default(null),
  baseline: baselineSchema.nullable().default(null),
  copied: z.array(z.string()).default([]),
  ignoredBeforeSetup: z.array(z.string()).default([]),
  ignoredFromSetup: z.array(z.string()).default([]),
  submodules: z.array(z.object({ path: z.string(), commit: z.string() })).default([]),
});

export type Baseline = z.infer<typeof baselineSchema>;
export type Install = z.infer<typeof installSchema>;
export type WorkspaceRecord = z.infer<typeof recordSchema>;

/** Where one workspace's parts lie. */
export interface WorkspacePaths {
  clone: Clone;
  /** The files, which the lane can write. */
  folder: string;
  /** The record, Laneway's index and the lane's git folder. */
  stateFolder: string;
}

export function locateWorkspace(dataDir: string, clone: Clone, workspace: WorkspaceRef): WorkspacePaths {
  const { repositoryId, key } = workspaceRefSchema.parse(workspace);
  const group = workspace.kind === "dir" ? "dirs" : "own";
  return {
    clone,
    folder: join(dataDir, workspaceFolder(workspace)),
    stateFolder: join(locateStates(dataDir, group, repositoryId), key),
  };
}

export function locateStates(dataDir: string, group: "dirs" | "own", repositoryId: number): string {
  return join(dataDir, "workspace-state", group, String(repositoryId));
}

export const SPARES_FOLDER = "prepared";

/** The real path of a folder that does not exist yet, in which to make a spare. */
export async function nameDraft(dataDir: string, repositoryId: number): Promise<string> {
  const parent = join(dataDir, SPARES_FOLDER, String(repositoryId));
  await Promise.all(["drafts", "ready"].map((name) => mkdir(join(parent, name), { recursive: true })));
  return join(await realpath(parent), "drafts", randomBytes(5).toString("hex"));
}

/** A spare has all its parts in one folder. */
export function locateParts(clone: Clone, folder: string): WorkspacePaths {
  return { clone, folder: join(folder, "files"), stateFolder: join(folder, "state") };
}

/** With `prepare`, each workspace has a home of its own, since much of an install lies there. */
export function locateHome({ stateFolder }: WorkspacePaths): string {
  return join(stateFolder, "home");
}

export function createRecord(kind: WorkspaceRef["kind"], place: string): WorkspaceRecord {
  return recordSchema.parse({ kind, place });
}

/** An unreadable record counts as none: nothing is then deleted, and the files are saved before they are reused. */
export async function readRecord(paths: WorkspacePaths): Promise<WorkspaceRecord | null> {
  const text = await ifPresent(readFile(join(paths.stateFolder, "record.json"), "utf8"));
  try {
    return text === null ? null : recordSchema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}

/** Flush only what must be on disk before the next change to the files: it can mean waiting for a whole checkout. */
export function writeRecord(paths: WorkspacePaths, record: WorkspaceRecord, { flush = false } = {}): Promise<void> {
  return replaceFile(join(paths.stateFolder, "record.json"), JSON.stringify(record), { flush });
}
