import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gatedLane, timeCard } from "../rig/gate.js";
import { git } from "../rig/git.js";
import { startGitHub } from "../rig/github.js";
import { Laneway, UNPACED } from "../rig/laneway.js";
import { timed } from "../rig/rows.js";

const SIZES = [
  { files: 200, samples: 15, startAtMost: 2 },
  { files: 20_000, samples: 7, startAtMost: 1.2 },
];
const PUBLISH_AT_MOST = 2;

/** From a label to the lane's start, and from its exit to the pull request, in turn with bare git doing the same. */
export async function latency(rig) {
  const github = await startGitHub(rig);
  const gate = gatedLane(rig);
  const laneway = new Laneway(rig, github);
  await laneway.start({ github: UNPACED, lanes: { gated: gate.config } });

  const rows = [];
  for (const { files, samples, startAtMost } of SIZES) {
    const repository = await github.addRepository(`files-${files}`, { files });
    await laneway.knows(repository);
    const timeByHand = await byHand(rig, repository);
    const [ours, bare] = await inTurns(samples, [() => timeCard(laneway, repository, gate), timeByHand]);

    const row = (name, half, atMost) =>
      timed(
        `${name}, ${files.toLocaleString("en")} files`,
        ours.map((sample) => sample[half]),
        bare.map((sample) => sample[half]),
        atMost,
      );
    rows.push(row("Label to lane started", "start", startAtMost));
    rows.push(row("Lane exit to pull request", "publish", PUBLISH_AT_MOST));
  }
  return rows;
}

/** The first round warms the clones and is dropped. Neither side pays for what the other left unwritten. */
async function inTurns(samples, contenders) {
  const results = contenders.map(() => []);
  for (let round = 0; round <= samples; round++) {
    for (const [index, contender] of contenders.entries()) {
      execFileSync("sync");
      results[index].push(await contender());
    }
  }
  return results.map((taken) => taken.slice(1));
}

/** The least that a script could do, with a clone and a token already in hand. */
async function byHand(rig, repository) {
  const token = await repository.appToken();
  const call = (route, body) => repository.call(route, body, token);
  const clone = rig.folder("clone");
  await git(clone, "clone", "--no-checkout", repository.cloneUrl.replace("//", `//x-access-token:${token}@`), ".");

  return async () => {
    const [issue] = await repository.seedIssues(1);
    const branch = `by-hand-${issue}`;
    const workspace = rig.folder(branch);

    const labelledAt = Date.now();
    await call(`GET /issues/${issue}`);
    await call("GET /collaborators/maintainer/permission");
    await call(`GET /issues/${issue}/comments`);
    await git(clone, "fetch", "origin", "main");
    await git(clone, "worktree", "add", "--no-track", "-b", branch, workspace, "origin/main");
    const startedAt = Date.now();

    writeFileSync(join(workspace, `note-${issue}.txt`), "done\n");
    const exitedAt = Date.now();
    await git(workspace, "add", "--all");
    await git(workspace, "commit", "--message", "Add a note");
    await git(workspace, "push", "origin", branch);
    await call(`GET /issues/${issue}`);
    await call(`GET /pulls?head=acme:${branch}`);
    await call("POST /pulls", { head: branch, base: "main", title: "Add a note" });
    return { start: startedAt - labelledAt, publish: (await repository.pullRequestOpened(exitedAt)) - exitedAt };
  };
}
