import picomatch from "picomatch";
import type { ChangedFile } from "./change.ts";
import { Pausable } from "./pausable.ts";

// A change can have 50,000 files, and its plan is replayed at every step. So a pattern is compiled once, is tried only
// where it has a chance, and is tried on each change once.

type Matcher = (path: string) => boolean;

/** The part of a change that matches some patterns. */
export interface Matches {
  /** The files that match as they are named now. */
  files: ChangedFile[];
  /** The renamed files that matched only under their old names. */
  movedOut: ChangedFile[];
  /** Every name that matches, old or new. */
  paths: string[];
}

const compiled = new WeakMap<string[], Matcher[]>();
const matched = new WeakMap<ChangedFile[], WeakMap<string[], Pausable<Matches>>>();

/** The wildcards that a pattern starts and ends with, and those that the choices of a leading `{a,b}` start with. */
const OUTER_WILDCARDS = /^(?:\*+\/?)+|[/*]+$/g;
const WILDCARDS_IN_CHOICES = /(?<=^\{(?:[^{}]*,)?)\*(?=\.)/g;
const PLAIN_PATTERN = /^[\w.,{}*/-]+$/;

/** As in a workflow's `paths`, the last pattern that fits decides, and `!` excludes. A folder covers all that is in it. */
export function matchesPaths(path: string, patterns: string[]): boolean {
  const matchers = compiled.get(patterns) ?? compilePatterns(patterns);
  const deciding = patterns[matchers.findLastIndex((matches) => matches(path))];
  if (deciding === undefined) return patterns.length > 0 && patterns.every(isExclusion);
  return !isExclusion(deciding);
}

export function matchChange(change: ChangedFile[], patterns: string[]): Matches {
  return beginMatching(change, patterns).finish();
}

export function beginMatching(change: ChangedFile[], patterns: string[]): Pausable<Matches> {
  const byPatterns = matched.get(change) ?? new WeakMap<string[], Pausable<Matches>>();
  const matching = byPatterns.get(patterns) ?? new Pausable(() => matchEachFile(change, patterns));
  matched.set(change, byPatterns.set(patterns, matching));
  return matching;
}

function* matchEachFile(change: ChangedFile[], patterns: string[]): Generator<void, Matches> {
  const matches: Matches = { files: [], movedOut: [], paths: [] };
  for (const file of change) {
    const { from, path } = file;
    const didMatch = from !== undefined && matchesPaths(from, patterns);
    if (didMatch) matches.paths.push(from);
    if (matchesPaths(path, patterns)) {
      matches.files.push(file);
      matches.paths.push(path);
    } else if (didMatch) matches.movedOut.push(file);
    yield;
  }
  return matches;
}

function compilePatterns(patterns: string[]): Matcher[] {
  const matchers = patterns.map(compilePattern);
  compiled.set(patterns, matchers);
  return matchers;
}

function compilePattern(pattern: string): Matcher {
  const glob = pattern.replace(/^!?(?:\.?\/)?/, "").replace(/\/$/, "") || "**";
  const matches = picomatch([glob, `${glob}/**`], { dot: true });
  const middle = glob.replace(OUTER_WILDCARDS, "").replace(WILDCARDS_IN_CHOICES, "");
  if (!PLAIN_PATTERN.test(glob) || !/\w/.test(middle) || /\*\*|\.\//.test(middle)) return (path) => matches(path);
  // A search for the part between the outer wildcards rules out most paths, in a tenth of the time.
  const search = picomatch.makeRe(middle, { dot: true, contains: true, fastpaths: false });
  return (path) => (search.test(path) || path === glob) && matches(path);
}

function isExclusion(pattern: string): boolean {
  return pattern.startsWith("!");
}
