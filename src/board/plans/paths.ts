import picomatch from "picomatch";
import type { ChangedFile } from "../model/change.ts";

/** As in a workflow's `paths`, the last pattern that fits decides, and `!` excludes. A folder covers all that is in it. */
export function matches(path: string, patterns: string[]): boolean {
  const deciding = patterns.findLast((pattern) => {
    const glob = pattern.replace(/^!?(?:\.?\/)?/, "").replace(/\/$/, "") || "**";
    return picomatch.isMatch(path, [glob, `${glob}/**`], { dot: true });
  });
  if (deciding === undefined) return patterns.length > 0 && patterns.every(isExclusion);
  return !isExclusion(deciding);
}

function isExclusion(pattern: string): boolean {
  return pattern.startsWith("!");
}

/** A rename touches both of its names. */
export function pathsOf(files: ChangedFile[]): string[] {
  return files.flatMap((file) => (file.from ? [file.from, file.path] : [file.path]));
}
