import type { CommitRequest, CommitResult } from "../../board/model/git.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import type { Secrets } from "../../secrets.ts";
import { inherit } from "../git/environment.ts";
import type { Git } from "../git/git.ts";
import { buildDateVariables, buildIdentityVariables, parentFlags } from "../git/objects.ts";
import { GitError } from "../git/process.ts";
import { diffTrees } from "../git/trees.ts";
import type { Clone } from "./clone.ts";
import { contains, rebaseTree } from "./history.ts";
import { looksDamaged } from "./repair.ts";
import { findFilesWithMarkers, findFilesWithSecrets, findNewFiles, findPublished } from "./scan.ts";

type Signing = OperatorConfig["signing"];

/** Where gpg and ssh-keygen find the operator's keys. */
const KEY_VARIABLES = ["HOME", "GNUPGHOME", "SSH_AUTH_SOCK"];

export async function createCommit(
  clone: Clone,
  request: CommitRequest,
  { signing, secrets }: { signing: Signing; secrets: Secrets },
): Promise<CommitResult> {
  const { parent, checkpoint, onto, merged, conflicted } = request;
  const { tree, conflicts } = await rebaseTree(clone.git, { from: parent, to: checkpoint, onto });
  if (conflicts.length > 0) return { kind: "conflict", files: conflicts.map((file) => secrets.redact(file)) };

  // Somebody may have merged the base in meanwhile.
  const parents = merged === null || (await contains(clone.git, onto, merged)) ? [onto] : [onto, merged];
  const diffs = await Promise.all(parents.map((each) => diffTrees(clone.git, each, tree, ["-M"])));
  if (parents.length === 1 && diffs.flat().length === 0) return { kind: "empty" };
  const files = await findNewFiles(diffs);

  const values = secrets.values().filter((value) => value.trim() !== "");
  const message = request.message.replaceAll("\0", "");
  async function findLeaks(among: string[]): Promise<string[]> {
    const inMessage = among.some((value) => message.includes(value));
    return [...(await findFilesWithSecrets(clone, files, among)), ...(inMessage ? ["the commit message"] : [])];
  }
  // Searching all of the repository is slow, so that waits for a suspicion.
  const suspected = await findLeaks(values);
  const published = suspected.length === 0 ? [] : await findPublished(clone, parents, values);
  const leaks =
    published.length === 0 ? suspected : await findLeaks(values.filter((each) => !published.includes(each)));
  if (leaks.length > 0) return { kind: "secret", files: leaks.map((file) => secrets.redact(file)) };

  const unresolved = await findFilesWithMarkers(clone, files, conflicted);
  if (unresolved.length > 0) return { kind: "unresolved", files: unresolved };

  const env = { ...buildIdentityVariables(request.author), ...buildDateVariables() };
  const author = clone.git.with({ env, input: `${message.trimEnd()}\n` });
  const result = await commitTree(author, [...parentFlags(parents), tree], signing);
  if (result.kind === "commit") await clone.keep("composed", result.commit);
  return result;
}

async function commitTree(git: Git, args: string[], signing: Signing): Promise<CommitResult> {
  if (signing === undefined) return { kind: "commit", commit: await git.text(["commit-tree", ...args]) };
  try {
    const settings = { "gpg.format": signing.format, "user.signingKey": signing.key };
    const commit = await git.text(["commit-tree", "-S", ...args], { settings, env: inherit(KEY_VARIABLES) });
    return { kind: "commit", commit };
  } catch (error) {
    if (!(error instanceof GitError) || looksDamaged(error)) throw error;
    return { kind: "unsigned", detail: error.stderr.trim() };
  }
}
