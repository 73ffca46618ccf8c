import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { BareRepository } from "./bare.ts";
import { POST_RECEIVE, PRE_RECEIVE } from "./hooks.ts";

const CONFIG = `[http]
  receivepack = true
[uploadpack]
  allowAnySHA1InWant = true
  allowFilter = true
[receive]
  hideRefs = refs/pull
  autogc = false
[gc]
  auto = 0
[core]
  fsync = none
`;

function commitReadme(git: BareRepository, branch: string, title: string): void {
  const readme = `# ${title}\n`;
  const input = [
    `commit refs/heads/${branch}`,
    `committer GitHub <noreply@github.com> ${Math.floor(Date.now() / 1000)} +0000`,
    "data 14\nInitial commit",
    "M 100644 inline README.md",
    `data ${Buffer.byteLength(readme)}\n${readme}`,
  ].join("\n");
  git.run(["fast-import", "--quiet"], { input });
}

function copyHead(git: BareRepository, branch: string, from: string): void {
  if (git.attempt(["fetch", "--no-tags", "--update-shallow", resolve(from), `HEAD:refs/heads/${branch}`])) return;
  throw new Error(`Cannot copy ${from}. It must be the top folder of a git repository of yours that has a commit.`);
}

/** Makes a repository whose one branch holds a README, or the history of the repository at `from`. */
export function createBare(path: string, branch: string, title: string, from?: string): BareRepository {
  const git = new BareRepository(path);
  mkdirSync(join(path, "hooks"), { recursive: true });
  git.run(["init", "--bare", "--template=", `--initial-branch=${branch}`]);
  appendFileSync(join(path, "config"), CONFIG);
  writeFileSync(join(path, "hooks", "pre-receive"), PRE_RECEIVE, { mode: 0o755 });
  writeFileSync(join(path, "hooks", "post-receive"), POST_RECEIVE, { mode: 0o755 });
  if (from) copyHead(git, branch, from);
  else commitReadme(git, branch, title);
  git.refs.set(`refs/heads/${branch}`, git.run(["rev-parse", "HEAD"]));
  return git;
}
