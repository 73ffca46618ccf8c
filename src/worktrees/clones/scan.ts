import { open } from "node:fs/promises";
import { mapInSlices } from "../../slices.ts";
import { joinLines } from "../git/git.ts";
import { lfsObjectFile, POINTER_START, parseLfsPointer } from "../git/lfs.ts";
import { readBlobs, streamObjects } from "../git/objects.ts";
import { ifPresent, toRaw, toText } from "../git/paths.ts";
import { ABSENT, isBlob, type TreeChange, type TreeEntry } from "../git/trees.ts";
import type { Clone } from "./clone.ts";

/** A file that differs from every parent's version of it. */
export interface NewFile {
  entry: TreeEntry;
  earlier: TreeEntry[];
}

const CONFLICT_MARKER = /^(<{7,}|>{7,})( |\r?$)/gm;
/** A lane may write a file larger than the server's memory. */
const PIECE_BYTES = 4 * 1024 * 1024;
/** Each piece is read with this much of the one before, which is longer than any secret. */
const OVERLAP_BYTES = 64 * 1024;
/** What git prints in place of a file's content: for a file in LFS, and for a blob that the clone has lost. */
const CONTENT_ELSEWHERE = [POINTER_START, " missing\n"];

/** Takes a commit's changes from each of its parents. */
export async function findNewFiles([first = [], ...others]: TreeChange[][]): Promise<NewFile[]> {
  const byPath = others.map((diff) => new Map(diff.map(({ before, after }) => [after.path, before])));
  const files = await mapInSlices(first, ({ before, after }) => ({
    entry: after,
    earlier: [before, ...byPath.flatMap((entries) => entries.get(after.path) ?? [])],
  }));
  return files.filter(({ entry, earlier }) => entry.mode !== ABSENT && earlier.length > others.length);
}

/** The files whose name or content gains one of the values. One that was there before is already public. */
export async function findFilesWithSecrets(clone: Clone, files: NewFile[], values: string[]): Promise<string[]> {
  if (values.length === 0) return [];
  const spellings = values.flatMap((value) => [value, value.replace(/\r?\n/g, "\r\n")]);
  const needles = [...new Set(spellings)].flatMap((value) => [Buffer.from(value), Buffer.from(value, "utf16le")]);
  const suspects = (await mayContain(clone, files, needles)) ? files : [];
  const inContent = await findFilesThatGain(clone, suspects, (content) =>
    needles.map((needle) => count(content, needle)),
  );
  const inPaths = values.map(toRaw);
  const inName = files.filter((file) => inPaths.some((value) => nameGains(file, value)));
  return [...new Set([...inContent, ...inName])].map(({ entry }) => toText(entry.path));
}

/** Most changes have no secret, and one search of all their files together costs a fraction of a search of each. */
async function mayContain({ git }: Clone, files: NewFile[], needles: Buffer[]): Promise<boolean> {
  const ids = files.filter(({ entry }) => isBlob(entry)).map(({ entry }) => entry.id);
  const signs = [...needles, ...CONTENT_ELSEWHERE];
  const longest = Math.max(...signs.map(({ length }) => length));
  let window = Buffer.alloc(0);
  for await (const chunk of streamObjects(git, ids)) {
    window = Buffer.concat([window.subarray(-longest), chunk]);
    if (signs.some((sign) => window.includes(sign))) return true;
  }
  return false;
}

/** Those of the values that a file of these commits holds, as `.env.example` holds a setting for development. */
export async function findPublished({ git }: Clone, commits: string[], values: string[]): Promise<string[]> {
  // Git searches a line at a time.
  const lines = values.filter((value) => !/[\r\n]/.test(value));
  if (lines.length === 0) return [];
  const args = ["grep", "--text", "--fixed-strings", "--only-matching", "-h", "-f", "-", ...commits, "--"];
  const matches = [...new Set(await git.lines(args, { input: joinLines(lines), answers: [1] }))];
  return lines.filter((value) => matches.some((match) => match.includes(value)));
}

function nameGains({ entry, earlier }: NewFile, value: string): boolean {
  return entry.path.includes(value) && !earlier.some(({ mode, path }) => mode !== ABSENT && path.includes(value));
}

export async function findFilesWithMarkers(clone: Clone, files: NewFile[], conflicted: string[]): Promise<string[]> {
  const paths = new Set(conflicted.map(toRaw));
  const suspects = files.filter(({ entry }) => paths.has(entry.path));
  const marked = await findFilesThatGain(clone, suspects, (content) => [
    content.toString("latin1").match(CONFLICT_MARKER)?.length ?? 0,
  ]);
  return marked.map(({ entry }) => toText(entry.path));
}

/** How often each of several things occurs. */
type Counter = (content: Buffer) => number[];

async function findFilesThatGain(clone: Clone, files: NewFile[], counter: Counter): Promise<NewFile[]> {
  const entries = files.map(({ entry }) => entry);
  const now = await countInBlobs(clone, entries, counter);
  const hits = files.filter(({ entry }) => now.get(entry.id)?.some((times) => times > 0));
  const earlierEntries = hits.flatMap(({ earlier }) => earlier);
  const before = await countInBlobs(clone, earlierEntries, counter);
  return hits.filter(({ entry, earlier }) =>
    now.get(entry.id)?.some((times, index) => earlier.every(({ id }) => times > (before.get(id)?.[index] ?? 0))),
  );
}

async function countInBlobs(clone: Clone, entries: TreeEntry[], counter: Counter): Promise<Map<string, number[]>> {
  const ids = new Set(entries.filter(isBlob).map(({ id }) => id));
  const counts = new Map<string, number[]>();
  let overlap: Buffer = Buffer.alloc(0);
  for await (const [id, piece] of readContents(clone, [...ids])) {
    const earlier = counts.get(id);
    const window = earlier ? Buffer.concat([overlap, piece]) : piece;
    const repeated = earlier ? counter(overlap) : [];
    counts.set(
      id,
      counter(window).map((times, index) => times + (earlier?.[index] ?? 0) - (repeated[index] ?? 0)),
    );
    overlap = window.subarray(-OVERLAP_BYTES);
  }
  return counts;
}

/** The blobs in pieces, with the file that an LFS pointer stands for in its place. */
async function* readContents(clone: Clone, ids: string[]): AsyncGenerator<[string, Buffer]> {
  for await (const [id, piece] of readBlobs(clone.git, ids, PIECE_BYTES)) {
    const lfsId = parseLfsPointer(piece);
    const stored = lfsId === null ? null : await ifPresent(open(lfsObjectFile(clone.path, lfsId)));
    for await (const part of stored?.createReadStream({ highWaterMark: PIECE_BYTES }) ?? [piece]) {
      clone.signal?.throwIfAborted();
      yield [id, part];
    }
  }
}

function count(content: Buffer, needle: Buffer): number {
  let times = 0;
  for (let at = content.indexOf(needle); at !== -1; at = content.indexOf(needle, at + needle.length)) times++;
  return times;
}
