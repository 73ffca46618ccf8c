import { z } from "zod";

/** A run that has ended keeps no longer list of files. Its totals are whole. */
export const MOST_LISTED_FILES = 1000;

export const changedFileSchema = z.object({
  path: z.string(),
  added: z.int(),
  removed: z.int(),
  change: z.enum(["added", "modified", "deleted", "renamed"]),
  /** The old path of a renamed file. */
  from: z.string().optional(),
  binary: z.boolean().optional(),
  /** Git's modes, where they differ: `100644` is a plain file, `100755` a program and `120000` a link. */
  mode: z.object({ from: z.string(), to: z.string() }).optional(),
});

export const totalsSchema = z.object({ files: z.int(), added: z.int(), removed: z.int() });

export type ChangedFile = z.infer<typeof changedFileSchema>;
export type Totals = z.infer<typeof totalsSchema>;

export function changedLines(files: ChangedFile[]): { added: number; removed: number } {
  return {
    added: files.reduce((sum, file) => sum + file.added, 0),
    removed: files.reduce((sum, file) => sum + file.removed, 0),
  };
}

export function sumChanges(files: ChangedFile[]): Totals {
  return { files: files.length, ...changedLines(files) };
}

/** The files and their totals, with changes to the same path added up. */
export function summariseChanges(files: ChangedFile[]): { changedFiles: ChangedFile[]; totals: Totals } {
  const byPath = new Map<string, ChangedFile>();
  for (const file of files) {
    const earlier = byPath.get(file.path);
    byPath.set(file.path, earlier ? { ...earlier, ...changedLines([earlier, file]) } : file);
  }
  return { changedFiles: [...byPath.values()], totals: { files: byPath.size, ...changedLines(files) } };
}

/** A rename touches both of its names. */
export function listPaths(files: ChangedFile[]): string[] {
  const paths: string[] = [];
  for (const { from, path } of files) {
    if (from) paths.push(from);
    paths.push(path);
  }
  return paths;
}
