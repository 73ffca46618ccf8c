import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { type Sources, startDashboard } from "../../src/dashboard/index.ts";
import { Secrets } from "../../src/secrets.ts";
import { createWorktrees } from "../../src/worktrees/index.ts";
import { type SampleBoard, SHOP } from "../reports/sample.ts";

function worktreesOf({ config }: SampleBoard) {
  return createWorktrees({ config, tokens: async () => "unused-token", secrets: new Secrets() });
}

export async function serve(board: SampleBoard, sources: Partial<Sources> = {}) {
  const { config, store, logs } = board;
  const { clones, workspaces } = worktreesOf(board);
  const dashboard = await startDashboard({
    config,
    store,
    logs,
    clones,
    workspaces,
    spares: async () => [],
    allowances: () => [],
    unreachableSince: () => null,
    workers: () => [],
    faults: () => [],
    ...sources,
  });
  onTestFinished(dashboard.close);
  const { origin, searchParams } = new URL(dashboard.url);
  const token = searchParams.get("token");

  function get(path: string) {
    return fetch(origin + path, { headers: { authorization: `Bearer ${token}` } });
  }

  async function text(path: string) {
    return (await get(path)).text();
  }

  return { ...dashboard, origin, token, get, text };
}

/** Two real commits in Laneway's clone of the shop, which differ in `cart.js`. */
export async function commitChange(board: SampleBoard, before: string, after: string, file = "cart.js") {
  const remote = join(board.folder, "remote");
  const identity = [
    "-c",
    "user.name=maintainer",
    "-c",
    "user.email=maintainer@localhost",
    "-c",
    "commit.gpgSign=false",
  ];

  function git(...args: string[]) {
    return execFileSync("git", ["-C", remote, ...identity, ...args], { encoding: "utf8" }).trim();
  }

  function commit(content: string) {
    mkdirSync(dirname(join(remote, file)), { recursive: true });
    writeFileSync(join(remote, file), content);
    git("add", ".");
    git("commit", "-m", "Change the cart");
    return git("rev-parse", "HEAD");
  }

  execFileSync("git", ["init", "-b", "main", remote]);
  const commits = { baseSha: commit(before), headSha: commit(after) };
  await worktreesOf(board).clones.fetch({ id: SHOP, installationId: 7, fullName: "acme/shop", cloneUrl: remote }, [
    "main",
  ]);
  return commits;
}

/** A page's words on one line, without its markup. */
export function readable(page: string) {
  return page.replace(/<[^>]*>/g, " ").replace(/\s+/g, " ");
}
