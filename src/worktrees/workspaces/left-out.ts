import { constants, open } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { type LeftOut, leftOutSchema } from "../../board/model/left-out.ts";
import {
  ancestors,
  entryAt,
  filterOnDisk,
  onDisk,
  type RawPath,
  readRegularFile,
  replaceFile,
  toRaw,
  toText,
} from "../git/paths.ts";
import { type Checkout, gitIn, locateCheckout } from "./checkout.ts";
import { listIgnored, without } from "./ignored.ts";
import { findModifiedFiles, isCache } from "./modified.ts";
import type { WorkspacePaths, WorkspaceRecord } from "./record.ts";
import { findEditedSubmodules } from "./save.ts";

/** With more changed files than this, an ignored folder is named in their place. */
const NAMED_IN_FOLDER = 3;
const MOST_NAMED = 200;

/** What git takes for its own folder on some file system, and so refuses on all. */
const REFUSED_NAME = /^(?:.*?\/)?(?:\.git|git~1)[. ]*(?:\/|$)/i;
/** Agents' own sandboxes leave empty folders with such names. */
const DOTTED = /(?:^|\/)\./;

/** What lanes have changed here that the checkpoint just made does not have. The latest lane began at `since`. */
export async function listLeftOut(paths: WorkspacePaths, record: WorkspaceRecord, since: number): Promise<LeftOut[]> {
  const checkout = locateCheckout(paths);
  const file = join(paths.stateFolder, "left-out.json");
  const [earlier, ignored, unstaged, submodules] = await Promise.all([
    readEarlier(file),
    listIgnored(checkout),
    listUnstaged(checkout, ["--modified", "--directory"]),
    findEditedSubmodules(paths, record),
  ]);
  const copies = record.copied.map(toRaw);
  const lane = { checkout, since, earlier, ignored };
  const found: LeftOut[] = [
    ...(await findUnstaged(lane, without(unstaged, copies))),
    ...submodules.map(({ path }): LeftOut => ({ path: `${path}/`, cause: "submodule" })),
    ...toEntries(await findModifiedFiles(checkout, copies, since), "copied"),
    ...toEntries(await findIgnored(lane, record, without(ignored, copies)), "ignored"),
  ].slice(0, MOST_NAMED);
  if (found.length + earlier.length > 0) await replaceFile(file, JSON.stringify(found));
  return found;
}

interface LaneView {
  checkout: Checkout;
  since: number;
  /** What earlier lanes left out. It is no newer than `since`, but checks still find it. */
  earlier: RawPath[];
  ignored: RawPath[];
}

async function readEarlier(file: string): Promise<RawPath[]> {
  const text = (await readRegularFile(file))?.toString();
  try {
    return z
      .array(leftOutSchema)
      .parse(JSON.parse(text ?? "[]"))
      .map(({ path }) => toRaw(path));
  } catch {
    return [];
  }
}

function toEntries(paths: RawPath[], cause: LeftOut["cause"]): LeftOut[] {
  return [...new Set(paths)].map((path) => ({ path: toText(path), cause }));
}

function listUnstaged(checkout: Checkout, flags: string[] = []): Promise<RawPath[]> {
  return gitIn(checkout).fields(["ls-files", "-z", "--others", "--exclude-standard", ...flags]);
}

/** What set-up, the operator and earlier checks made counts only where a lane has written to it since. */
async function findIgnored(lane: LaneView, record: WorkspaceRecord, ignored: RawPath[]): Promise<RawPath[]> {
  const { checkout, since, earlier } = lane;
  const roots = new Map<RawPath, Set<RawPath>>();
  for (const path of ignored) if (!(await isCache(checkout, path))) roots.set(path, new Set());
  const modified = await findModifiedFiles(checkout, [...roots.keys()], since);
  const copies = record.copied.map(toRaw);
  for (const path of without([...(await filterOnDisk(checkout.folder, earlier)), ...modified], copies)) {
    const root = [path, ...ancestors(path).map((folder) => `${folder}/`)].find((each) => roots.has(each));
    roots.get(root ?? "")?.add(path);
  }

  const old = new Set([...record.ignoredFromSetup, ...record.ignoredBeforeSetup]);
  return [...roots].flatMap(([root, changed]) => {
    // A file that was moved or unpacked keeps its old time.
    if (changed.size === 0) return old.has(root) || copies.some((copy) => copy.startsWith(root)) ? [] : [root];
    return changed.size > NAMED_IN_FOLDER || changed.has(root) ? [root] : [...changed].sort();
  });
}

/** All that git can take has been staged, so this is what it passed over. */
async function findUnstaged(lane: LaneView, listed: RawPath[]): Promise<LeftOut[]> {
  const { checkout, ignored } = lane;
  const folders = listed.filter((path) => path.endsWith("/"));
  const inFolders = folders.length === 0 ? [] : await listUnstaged(checkout);
  const paths = [...new Set([...listed, ...inFolders])];
  const refused = paths.flatMap((path) => REFUSED_NAME.exec(path)?.[0] ?? []);
  const named = paths.filter((path) => !REFUSED_NAME.test(path));

  const occupied = new Set([...inFolders, ...ignored].flatMap(ancestors).map((folder) => `${folder}/`));
  const [unreadable, empty]: [RawPath[], RawPath[]] = [[], []];
  for (const path of named) {
    if (await isForbidden(checkout, path)) unreadable.push(path);
    else if (path.endsWith("/") && !occupied.has(path) && (await isLanesFolder(lane, path))) empty.push(path);
  }
  return [
    ...toEntries(unreadable, "unreadable"),
    ...toEntries(refused, "refused-name"),
    ...toEntries(empty, "empty-folder"),
  ];
}

function isForbidden({ folder }: Checkout, path: RawPath): Promise<boolean> {
  return open(onDisk(folder, path), constants.O_NOFOLLOW | constants.O_NONBLOCK).then(
    (file) => file.close().then(() => false),
    ({ code }: NodeJS.ErrnoException) => code === "EACCES",
  );
}

async function isLanesFolder({ checkout, since, earlier }: LaneView, path: RawPath): Promise<boolean> {
  const entry = await entryAt(onDisk(checkout.folder, path));
  return !DOTTED.test(path) && (earlier.includes(path) || (entry?.mtimeMs ?? 0) > since);
}
