// Reading unified diffs.

interface FilePatch {
  path: string;
  lines: string[];
}

const TEST_NAME = /\b(?:it|test|describe)(?:\.\w+)*\(\s*(["'`])(.+?)\1|\b(?:def|func|fn|void)\s+(test\w*)/i;
const SKIP =
  /\b(?:it|test|describe|suite|context)\.(?:skip|skipIf|todo|only)\b|\bx(?:it|test|describe)\(|\b(?:skip|todo):\s*(?:true|["'`])|@pytest\.mark\.(?:skip|xfail)|@unittest\.skip|\bt\.[Ss]kip(?:f|Now)?\(|#\[ignore|@(?:Disabled|Ignore)\b/;

function filePatches(patch: string): FilePatch[] {
  return patch.split(/^diff --git .*\n/m).flatMap((text) => {
    const start = text.search(/^@@ /m);
    const path = /^\+\+\+ "?b\/(.*?)"?\t?$/m.exec(text.slice(0, Math.max(start, 0)))?.[1];
    return path ? [{ path, lines: text.slice(start).split("\n") }] : [];
  });
}

/** The first and last line of each hunk, in the new version of each file. */
export function linesShown(patch: string): Record<string, [number, number][]> {
  const entries = filePatches(patch).map(({ path, lines }) => {
    const hunks = lines.flatMap((line): [number, number][] => {
      const [, first, count = "1"] = /^@@ -\S+ \+(\d+)(?:,(\d+))? @@/.exec(line) ?? [];
      return first ? [[Number(first), Number(first) + Number(count) - 1]] : [];
    });
    return [path, hunks];
  });
  return Object.fromEntries(entries);
}

/** Tests that a patch removes from files that remain, and tests that it switches off. */
export function weakenedTests(patch: string): { deleted: string[]; skipped: string[] } {
  const files = filePatches(patch).map(({ path, lines }) => ({
    path,
    added: lines.filter((line) => line.startsWith("+")).map((line) => line.slice(1).trim()),
    removed: lines.filter((line) => line.startsWith("-")).map((line) => line.slice(1).trim()),
  }));
  // A test that shows up again, in whichever file, was moved or edited.
  const allAdded = files.flatMap((file) => file.added);
  const stillThere = new Set(allAdded.map((line) => testName(line.replace(/\bx(?=(?:it|test|describe)\()/, ""))));
  return {
    deleted: files.flatMap(({ path, removed }) =>
      removed
        .flatMap((line) => testName(line) ?? [])
        .filter((name) => !stillThere.has(name))
        .map((name) => `${path}: ${name}`),
    ),
    skipped: files.flatMap(({ path, added, removed }) =>
      added
        .filter((line) => SKIP.test(line) && !removed.includes(line))
        .map((line) => `${path}: ${testName(line) ?? line.slice(0, 100)}`),
    ),
  };
}

function testName(line: string): string | null {
  const match = TEST_NAME.exec(line.slice(0, 500));
  return match?.[2] ?? match?.[3] ?? null;
}
