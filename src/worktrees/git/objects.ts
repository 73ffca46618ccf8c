import { createHash } from "node:crypto";
import type { Identity } from "../../board/model/git.ts";
import { clock } from "../../clock.ts";
import type { GitVariables } from "./environment.ts";
import { type Git, joinLines } from "./git.ts";
import { GitError } from "./process.ts";

const LANEWAY: Identity = { name: "Laneway", email: "laneway@localhost" };
const NEWLINE = 0x0a;
/** Git writes each blob by itself, and most are far smaller than this. */
const LEAST_CHUNK_BYTES = 64 * 1024;

export interface CommitParts {
  tree: string;
  parents: string[];
  message: string;
  /** Seconds since the epoch. With it, the same parts always make the same commit. */
  time?: number;
}

export function buildIdentityVariables({ name, email }: Identity): GitVariables {
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

export function buildDateVariables(seconds: number = Math.floor(clock.now() / 1000)): GitVariables {
  return { GIT_AUTHOR_DATE: `@${seconds} +0000`, GIT_COMMITTER_DATE: `@${seconds} +0000` };
}

export function parentFlags(parents: string[]): string[] {
  return parents.flatMap((parent) => ["-p", parent]);
}

/** A commit for Laneway's own use, which is never pushed. */
export function createPrivateCommit(git: Git, { tree, parents, message, time }: CommitParts): Promise<string> {
  return git.text(["commit-tree", ...parentFlags(parents), "-m", message, tree], {
    env: { ...buildIdentityVariables(LANEWAY), ...buildDateVariables(time) },
  });
}

/** The id that each name stands for, or null where the repository has no such object. */
export async function resolve(git: Git, names: string[]): Promise<(string | null)[]> {
  if (names.length === 0) return [];
  const lines = await git.lines(["cat-file", "--buffer", "--batch-check=%(objectname)"], { input: joinLines(names) });
  return lines.map((line) => (line.endsWith(" missing") ? null : line));
}

export async function findMissingCommits(git: Git, commits: string[]): Promise<string[]> {
  const found = await resolve(git, commits.map(commitOf));
  return commits.filter((_, index) => found[index] === null);
}

export function treeOf(commit: string): string {
  return `${commit}^{tree}`;
}

function commitOf(id: string): string {
  return `${id}^{commit}`;
}

export function hashBlob(content: Buffer): string {
  return createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");
}

/** Each object as "ID TYPE SIZE", a newline, the content and another newline, or else as "ID missing" and a newline. */
export async function* streamObjects(git: Git, ids: string[]): AsyncGenerator<Buffer> {
  const chunks: Buffer[] = [];
  let held = 0;
  for await (const chunk of git.stream(["cat-file", "--buffer", "--batch"], { input: joinLines(ids) })) {
    chunks.push(chunk);
    held += chunk.length;
    if (held < LEAST_CHUNK_BYTES) continue;
    yield Buffer.concat(chunks.splice(0));
    held = 0;
  }
  yield Buffer.concat(chunks);
}

/**
 * Each blob's id and content, in order, holding one at a time in memory. A blob larger than `pieceBytes` comes in
 * several pieces, of which only the last is smaller than that.
 */
export async function* readBlobs(git: Git, ids: string[], pieceBytes = Infinity): AsyncGenerator<[string, Buffer]> {
  if (ids.length === 0) return;
  let chunks: Buffer[] = [];
  let held = 0;
  let blob: { id: string; left: number } | null = null;
  for await (const chunk of streamObjects(git, ids)) {
    chunks.push(chunk);
    held += chunk.length;
    if (blob !== null && held <= Math.min(blob.left, pieceBytes)) continue;

    let rest = Buffer.concat(chunks);
    for (;;) {
      if (blob === null) {
        const end = rest.indexOf(NEWLINE);
        if (end === -1) break;
        const [id = "", , size] = rest.toString("latin1", 0, end).split(" ");
        if (size === undefined) throw new GitError("cat-file", `missing blob ${id}`);
        blob = { id, left: Number(size) };
        rest = rest.subarray(end + 1);
      }
      const length = Math.min(blob.left, pieceBytes);
      if (rest.length <= length) break;
      yield [blob.id, rest.subarray(0, length)];
      blob.left -= length;
      if (blob.left === 0) blob = null;
      rest = rest.subarray(blob === null ? length + 1 : length);
    }
    chunks = [rest];
    held = rest.length;
  }
}
