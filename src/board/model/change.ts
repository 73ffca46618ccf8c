import { z } from "zod";

export const changedFileSchema = z.object({
  path: z.string(),
  added: z.int(),
  removed: z.int(),
  change: z.enum(["added", "modified", "deleted", "renamed"]),
  /** The old path of a renamed file. */
  from: z.string().optional(),
  binary: z.boolean().optional(),
});

export type ChangedFile = z.infer<typeof changedFileSchema>;

export function changedLines(files: ChangedFile[]): { added: number; removed: number } {
  return {
    added: files.reduce((sum, file) => sum + file.added, 0),
    removed: files.reduce((sum, file) => sum + file.removed, 0),
  };
}

/** The files and their totals, with changes to the same path added up. */
export function summariseChanges(files: ChangedFile[]): {
  changedFiles: ChangedFile[];
  totals: { files: number; added: number; removed: number };
} {
  const byPath = new Map<string, ChangedFile>();
  for (const file of files) {
    const earlier = byPath.get(file.path);
    byPath.set(file.path, earlier ? { ...earlier, ...changedLines([earlier, file]) } : file);
  }
  return { changedFiles: [...byPath.values()], totals: { files: byPath.size, ...changedLines(files) } };
}
