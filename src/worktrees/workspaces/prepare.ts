import { mkdir, readdir } from "node:fs/promises";
import type { Job, Start } from "../../board/model/job.ts";
import { clock } from "../../clock.ts";
import { grantsFor, type OperatorConfig } from "../../config/operator.ts";
import { fetchCommits } from "../clones/fetch.ts";
import type { Git } from "../git/git.ts";
import { resolve, treeOf } from "../git/objects.ts";
import { isBranchName, parseRefs, type Refs } from "../git/repository.ts";
import { replay } from "../git/trees.ts";
import { type CheckoutSource, checkOut, forgetIndexes, locateCheckout } from "./checkout.ts";
import { copyIn, hasNoLinkAbove, parseCopyList, removeCopies } from "./copies.ts";
import { listIgnored, without } from "./ignored.ts";
import { reviewInstall } from "./install.ts";
import { rescueLaneCommits, writeLaneRepository } from "./lane-repository.ts";
import {
  type Baseline,
  createRecord,
  locateHome,
  WorkspaceError,
  type WorkspacePaths,
  type WorkspaceRecord,
  writeRecord,
} from "./record.ts";
import { removeAll } from "./remove.ts";
import { findSurvivingBaseline, rescue } from "./save.ts";
import { removeMountPoints, stage } from "./stage.ts";
import { fetchSubmodules, type Submodule } from "./submodules.ts";

/** Brings a worktree to the job's start, first saving anything unsaved in it. */
export async function prepareWorktree(
  paths: WorkspacePaths,
  job: Job,
  config: OperatorConfig,
  found: WorkspaceRecord,
  { isSpare }: { isSpare: boolean },
): Promise<WorkspaceRecord> {
  const start = checkStart(job);
  const grants = grantsFor(config, job.repository.fullName);
  const copies = parseCopyList(job.untrusted ? {} : grants.copy);
  const reused = !isSpare && (await readdir(paths.folder)).length > 0;
  paths.clone.shared.source = job.repository;
  const known = { ...found, copied: found.baseline ? found.copied : [...copies.keys()] };
  const saved = isSpare ? found : await (reused ? saveAndClear(paths, job, start, known) : startEmpty(paths, found));

  const { baseline: bare, committed } = await buildBaseline(paths, job, start);
  const previous = await reviewInstall(paths, job, config, saved, bare.tree);
  const baseline = { ...bare, prepared: await carrySetup(paths, previous, bare.tree) };
  const checkout = locateCheckout(paths);
  const source = { repository: job.repository, url: job.repository.cloneUrl, lfs: grants.lfs };
  const [, refs, submodules] = await awaitAll([
    checkOut(checkout, baseline.prepared, source),
    listSharedRefs(paths.clone.git),
    fetchSubmodules(paths.clone, baseline.files, job, config),
  ]);
  const copied = [...copies.keys()];
  await writeLaneRepository(checkout, {
    commit: start.commit,
    branch: job.disposable ? null : job.branch,
    work: baseline.tree === committed ? null : baseline.tree,
    clean: baseline.prepared === committed,
    refs,
    excluded: copied,
  });
  for (const submodule of submodules) await checkOutSubmodule(paths, submodule, source);

  const record = { ...previous, baseline, copied, submodules };
  if (copies.size > 0) await writeRecord(paths, record, { flush: reused });
  await copyIn(paths.folder, copies);
  const mayHaveLeftovers = reused || (isSpare && found.baseline?.tree !== baseline.tree);
  return mayHaveLeftovers ? recordLeftovers(paths, record, baseline) : record;
}

function checkStart({ start, branch, disposable }: Job): Start {
  if (start === null) throw new WorkspaceError("A worktree needs a commit to start from, and this job has none.");
  if (!disposable && !isBranchName(branch)) {
    throw new WorkspaceError(`"${branch}" is not a valid branch name. Correct the repository's branch template.`);
  }
  return start;
}

/** Like `Promise.all`, but leaves no git running behind a failure. */
async function awaitAll<T extends unknown[]>(calls: [...{ [K in keyof T]: Promise<T[K]> }]): Promise<T> {
  await Promise.allSettled(calls);
  return Promise.all(calls) as Promise<T>;
}

/** The folder is new, or someone deleted it. Then only commits that were made there can be left to save. */
async function startEmpty(paths: WorkspacePaths, found: WorkspaceRecord): Promise<WorkspaceRecord> {
  if (found.baseline !== null) await rescueLaneCommits(locateCheckout(paths), found.baseline.commit);
  await Promise.all([forgetIndexes(paths), removeAll(locateHome(paths))]);
  return createRecord(found.kind, found.place);
}

async function saveAndClear(
  paths: WorkspacePaths,
  job: Job,
  start: Start,
  found: WorkspaceRecord,
): Promise<WorkspaceRecord> {
  await fetchCommits(paths.clone, job.repository, [start.commit, found.baseline?.commit ?? start.commit]);
  const baseline = found.baseline && (await findSurvivingBaseline(paths, found.baseline));
  const fallback = { commit: start.commit, checkpoint: null };
  await rescue(paths, found, baseline ?? (await buildBaseline(paths, job, fallback)).baseline);
  await removeCopies(paths.folder, found.copied);
  const intact = baseline !== null && baseline.prepared === found.baseline?.prepared;
  return { ...found, baseline, setupRunId: intact && found.setupRunId === job.runId ? job.runId : null };
}

async function buildBaseline(
  { clone }: WorkspacePaths,
  job: Job,
  start: Start,
): Promise<{ baseline: Baseline; committed: string }> {
  const files = start.checkpoint ?? start.commit;
  const names = [treeOf(start.commit), treeOf(files)];
  let [committed, tree] = await resolve(clone.git, names);
  if (!committed || !tree) {
    await fetchCommits(clone, job.repository, [start.commit, files]);
    [committed, tree] = await resolve(clone.git, names);
  }
  if (!committed || !tree) {
    throw new WorkspaceError(
      `The work was to start from commit ${committed ? files : start.commit}, which neither Laneway's clone nor the ` +
        "repository has. The workspace's files are untouched. Start a new run.",
    );
  }
  const time = Math.floor(clock.now() / 1000);
  return { baseline: { commit: start.commit, files, tree, prepared: tree, time }, committed };
}

/** What `setup` did to the files is carried from step to step of its run, and what `prepare` did from run to run. */
async function carrySetup({ clone }: WorkspacePaths, record: WorkspaceRecord, tree: string): Promise<string> {
  const { setupRunId, baseline, install } = record;
  if (setupRunId !== null && baseline) return replay(clone.git, baseline.tree, baseline.prepared, tree);
  return install?.result ? replay(clone.git, install.result.before, install.result.after, tree) : tree;
}

/** Lets a lane say `origin/main` and `git describe`. */
async function listSharedRefs(git: Git): Promise<Refs> {
  return parseRefs(await git.text(["for-each-ref", "--format=%(objectname) %(refname)", "refs/remotes", "refs/tags"]));
}

async function checkOutSubmodule(
  paths: WorkspacePaths,
  { path, commit, url }: Submodule,
  source: CheckoutSource,
): Promise<void> {
  const checkout = locateCheckout(paths, path);
  if (!(await hasNoLinkAbove(paths.folder, `${path}/.git`))) {
    throw new WorkspaceError(`A symbolic link or file is in the way of submodule ${path}. Remove it.`);
  }
  await mkdir(checkout.folder, { recursive: true });
  await checkOut(checkout, commit, { ...source, url });
  await writeLaneRepository(checkout, { commit, branch: null, work: null, clean: true, refs: new Map(), excluded: [] });
}

/** Files that were ignored until the ignore rules changed just now are not this job's work. */
async function recordLeftovers(
  paths: WorkspacePaths,
  record: WorkspaceRecord,
  baseline: Baseline,
): Promise<WorkspaceRecord> {
  const checkout = locateCheckout(paths);
  const { tree, mountPoints } = await stage(checkout, baseline.files, record.copied);
  await removeMountPoints(paths.folder, mountPoints);
  const ignoredBeforeSetup = without(await listIgnored(checkout), record.ignoredFromSetup);
  return { ...record, baseline: { ...baseline, prepared: tree }, ignoredBeforeSetup };
}
