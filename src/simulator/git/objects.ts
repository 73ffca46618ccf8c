import type { BareRepository, Signature } from "./bare.ts";

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  author: Signature & { at: number };
  committer: Signature & { at: number };
  message: string;
}

export interface TreeEntry {
  mode: string;
  type: string;
  sha: string;
  size: number;
  name: string;
  path: string;
}

const COMMIT_FORMAT = "--format=%H%n%T%n%P%n%an%n%ae%n%at%n%cn%n%ce%n%ct%n%B";

function signature([name = "", email = "", seconds]: string[]): Commit["author"] {
  return { name, email, at: Number(seconds) * 1000 };
}

function parseCommit(record: string): Commit {
  const [sha = "", tree = "", parents = "", ...rest] = record.split("\n");
  return {
    sha,
    tree,
    parents: parents.split(" ").filter(Boolean),
    author: signature(rest.slice(0, 3)),
    committer: signature(rest.slice(3, 6)),
    message: rest.slice(6).join("\n").trimEnd(),
  };
}

/** Newest first. The arguments must name commits by id. */
export function log(git: BareRepository, ...args: string[]): Commit[] {
  return git
    .text("log", "-z", COMMIT_FORMAT, ...args)
    .split("\0")
    .filter(Boolean)
    .map(parseCommit);
}

export function readCommit(git: BareRepository, sha: string): Commit {
  const [commit] = log(git, "-1", sha);
  if (!commit) throw new Error(`No commit ${sha} in ${git.path}`);
  return commit;
}

/** The commits that `head` has and `base` lacks, oldest first. */
export function commitsBetween(git: BareRepository, base: string, head: string): Commit[] {
  return log(git, `${base}..${head}`).reverse();
}

export function listFolder(git: BareRepository, commit: string, folder: string): TreeEntry[] {
  const lines = git.text("ls-tree", "-z", "--long", `${commit}:${folder}`).split("\0").filter(Boolean);
  return lines.map((line) => {
    const tab = line.indexOf("\t");
    const [mode = "", type = "", sha = "", size] = line.slice(0, tab).split(/ +/);
    const name = line.slice(tab + 1);
    return { mode, type, sha, size: Number(size) || 0, name, path: folder ? `${folder}/${name}` : name };
  });
}

/** Walks down from the root, so that a missing path costs no process once its folders are known. */
export function entryAt(git: BareRepository, commit: string, path: string): TreeEntry | undefined {
  if (path === "") return { mode: "040000", type: "tree", sha: readCommit(git, commit).tree, size: 0, name: "", path };
  const folder = path.split("/").slice(0, -1).join("/");
  if (folder && entryAt(git, commit, folder)?.type !== "tree") return undefined;
  return listFolder(git, commit, folder).find((entry) => entry.path === path);
}

export function readBlob(git: BareRepository, sha: string): Buffer {
  return git.ask("cat-file", "blob", sha) ?? Buffer.alloc(0);
}
