import { join } from "node:path";
import { missingCommits } from "../git/objects.ts";
import { joinLines } from "../git/run.ts";
import { withTemporaryFolder } from "../git/trees.ts";
import type { Clone } from "./clone.ts";

const TRIAL_MERGES = ["merge-tree", "--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories"];

/** One git process tries them all. What it writes is of no further use, so that stays out of the clone. */
export async function conflicting(clone: Clone, commit: string, others: string[]): Promise<string[]> {
  const missing = await missingCommits(clone.git, others);
  const known = others.filter((other) => !missing.includes(other));
  if (known.length === 0) return [];

  const output = await withTemporaryFolder((folder) =>
    clone.git.text(TRIAL_MERGES, {
      input: joinLines(known.map((other) => `${commit} ${other}`)),
      env: {
        GIT_OBJECT_DIRECTORY: folder,
        GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(clone.path, "objects")),
      },
      settings: { "core.fsync": "none" },
    }),
  );
  // Each merge's record begins with 1 if it is clean and 0 if not, and ends with an empty field.
  const records = output.split("\0\0");
  return known.filter((_, index) => records[index]?.startsWith("0"));
}
