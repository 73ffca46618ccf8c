import { execFile } from "node:child_process";
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { unknownMoves } from "./project.js";

const PAGE = 100;
/** A run that is told to stop gets only a few tries to push, which a full disk or an outage can use up. */
const NOT_PUSHED = "The latest work could not be pushed";

export function git(cwd, ...args) {
  return run(cwd, ["git", ...args]);
}

async function run(cwd, [program, ...args]) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 28 })).stdout.split("\n");
}

async function everyPullRequest(card) {
  const pulls = [];
  for (let page = 1; pulls.length === (page - 1) * PAGE; page++) {
    pulls.push(...(await card.call("GET", `/pulls?state=all&per_page=${PAGE}&page=${page}`)));
  }
  return pulls;
}

/** The files in Laneway's own clones, on any ref. Only work that could not be pushed is looked for here. */
async function checkpointedFiles(site, repository) {
  const { app } = site;
  const clone = readdirSync(join(app.dataDir, "clones")).find((name) => Number.parseInt(name, 10) === repository.id);
  const log = ["git", "-C", `data/clones/${clone}`, "log", "--all", "--name-only", "--format="];
  return new Set(clone ? await run(app.folder, app.enter(log)) : []);
}

/** A stop waits only seconds for a silent worker, and on a busy machine a restart takes longer. */
function wasGivenUp({ app }, call) {
  const log = join(app.dataDir, "logs", `${call.split("-")[0]}.log`);
  return existsSync(log) && readFileSync(log, "utf8").includes("was lost before the step ended");
}

/** The checkouts that a machine keeps for no card, beyond one spare. A spare that was taken leaves only a link. */
export function listLeftovers(service, repository) {
  const prepared = join(service.dataDir, "prepared", String(repository.id));
  const list = (group) => readdirSync(join(prepared, group)).map((name) => join(prepared, group, name, "files"));
  const folders = existsSync(prepared) ? [...list("ready").slice(1), ...list("drafts")] : [];
  return folders.filter((folder) => lstatSync(folder, { throwIfNoEntry: false })?.isDirectory());
}

/** What GitHub shows of each card of one repository, and what its lane says that it did. */
export async function gatherEvidence(site, repository, cards) {
  const mirror = join(site.folder, `mirror-${repository.id}`);
  await site.clone(repository, mirror, "--bare");
  const branches = await git(mirror, "for-each-ref", "--format=%(refname:short)", "refs/heads");
  const pulls = await everyPullRequest(cards[0]);
  const checkpointed = await checkpointedFiles(site, repository);

  const evidence = [];
  for (const card of cards) {
    const theirs = card.opened?.head.ref;
    const isOwn = (branch) => branch.split("-kept-")[0] === theirs || branch.startsWith(`laneway/${card.number}-`);
    const pushed = [];
    for (const branch of card.isBranchDeleted ? ["main"] : branches.filter(isOwn))
      pushed.push(...(await git(mirror, "ls-tree", "-r", "--name-only", branch, `card-${card.number}`)));
    for (const call of card.killedCalls) if (wasGivenUp(site, call)) card.lostCalls.add(call);
    const issue = await card.issue();
    const notes = await card.comments("note");
    const handoffs = await card.handoffs();
    const lastHandoff = (await card.comments("handoff")).at(-1) ?? "";
    evidence.push({
      card,
      journal: card.journal(),
      issue,
      projectColumn: site.project.columnOf(card),
      recordedDrags: theirs ? [] : await site.project.recordedDrags(issue),
      unknownMoves: unknownMoves(notes),
      lateSteers: notes.filter((note) => note.includes("No run can take this steer")).length,
      handoffs,
      isSaidUnpushed: handoffs.at(-1)?.outcome === "stopped" && lastHandoff.includes(NOT_PUSHED),
      statuses: await card.comments("status"),
      pulls: pulls.filter((pull) => isOwn(pull.head.ref)),
      branches: branches.filter(isOwn),
      history: branches.includes(theirs) ? await git(mirror, "rev-list", theirs) : [],
      pushed: new Set(pushed),
      checkpointed,
    });
  }
  return evidence;
}
