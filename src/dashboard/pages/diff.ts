import { html } from "hono/html";
import { type ChangedFile, listPaths } from "../../board/model/change.ts";
import type { Run } from "../../board/model/run.ts";
import { filePatches } from "../../board/text/patches.ts";
import { messageOf } from "../../errors.ts";
import { formatNumber } from "../../reports/figures.ts";
import { revealControls } from "../../reports/text.ts";
import { fileLine, workspaceFileList } from "./files.ts";
import { type Content, empty, type Html } from "./parts.ts";
import type { Sources } from "./sources.ts";

// These bound what one request costs, whatever the change.
const FILES_PER_PAGE = 100;
const MOST_CHARACTERS = 300_000;
const MOST_LINES = 6000;
/** A file with more changed lines, such as a lock file, is shown only alone, so that it crowds out no other. */
const LARGE_FILE = 1000;

const COMMITS_GONE =
  "Laneway's clone no longer has this run's commits, which are deleted after a closed card's workspace. The diff is on GitHub.";

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** A page of the changed files, or one of them. */
export type DiffPart = { page?: number; file?: string };

type Link = (part: DiffPart) => string;

export function diffViews(clones: Sources["clones"]): (run: Run, part: DiffPart, link: Link) => Promise<Html> {
  // An open page asks again every few seconds, and the diff between two commits never changes.
  let latest: { key: string; view: Html } | null = null;

  return async ({ id, repositoryId, conclusion }, part, link) => {
    if (!conclusion) return empty("The diff appears when the run ends.");
    const { baseSha, headSha } = conclusion.handoff;
    if (baseSha === null || headSha === null)
      return html`${workspaceFileList(conclusion.handoff) || empty("This run put nothing on a branch.")}`;
    const key = `${id} ${link(part)}`;
    if (latest?.key === key) return latest.view;
    try {
      if ((await clones.missing(repositoryId, [baseSha, headSha])).length > 0) return empty(COMMITS_GONE);
      const all = await clones.diff(repositoryId, baseSha, headSha);
      if (all.length === 0) return empty("The branch does not differ from its base.");
      const { files, navigation } = choose(all, part, link);
      const isAlone = part.file !== undefined;
      const wanted = files.filter(({ added, removed }) => isAlone || added + removed <= LARGE_FILE);
      const hunks = readHunks(await clones.patch(repositoryId, baseSha, headSha, MOST_CHARACTERS, listPaths(wanted)));
      const shown = files.map((file) => renderFile(file, hunks, isAlone ? null : link({ file: file.path })));
      const rest = files.length === 0 && empty("The change has no such file.");
      latest = { key, view: html`<div class="diff">${navigation}${shown}${rest}</div>` };
      return latest.view;
    } catch (error) {
      return empty(`The diff could not be read from Laneway's clone: ${messageOf(error)}`);
    }
  };
}

function choose(all: ChangedFile[], part: DiffPart, link: Link): { files: ChangedFile[]; navigation: Content } {
  if (part.file !== undefined) {
    const index = all.findIndex(({ path }) => path === part.file);
    const back = link({ page: Math.floor(Math.max(0, index) / FILES_PER_PAGE) + 1 });
    const navigation = html`<p class="pages"><a class="button" href="${back}">All changed files</a></p>`;
    return { files: all.slice(index, index + 1), navigation };
  }
  const last = Math.ceil(all.length / FILES_PER_PAGE);
  const page = Math.min(part.page ?? 1, last);
  const start = (page - 1) * FILES_PER_PAGE;
  const files = all.slice(start, start + FILES_PER_PAGE);
  const navigation = html`<p class="pages">Files ${formatNumber(start + 1)} to ${formatNumber(start + files.length)} of ${formatNumber(all.length)}
    ${page > 1 && html`<a class="button" href="${link({ page: page - 1 })}">Previous files</a>`}
    ${page < last && html`<a class="button" href="${link({ page: page + 1 })}">Next files</a>`}</p>`;
  return { files, navigation: last > 1 && navigation };
}

interface Hunks {
  byPath: Map<string, string[]>;
  /** The file in which a limit was reached. */
  cutPath: string | undefined;
}

function readHunks(patch: string): Hunks {
  const kept = patch.split("\n", MOST_LINES).join("\n");
  const patches = filePatches(revealControls(kept));
  const byPath = new Map<string, string[]>();
  // A file that became a link has two patches.
  for (const { path, lines } of patches)
    byPath.set(revealControls(path), [...(byPath.get(revealControls(path)) ?? []), ...lines]);
  const isCut = kept.length < patch.length || patch.length >= MOST_CHARACTERS - 1;
  return { byPath, cutPath: isCut ? [...byPath.keys()].at(-1) : undefined };
}

function renderFile(file: ChangedFile, { byPath, cutPath }: Hunks, alone: string | null): Html {
  if (file.added + file.removed === 0) return html`<p class="file without-lines">${fileLine(file)}</p>`;
  const path = revealControls(file.path);
  const rows = (byPath.get(path) ?? []).map(
    (line) => html`<span class="${LINE_KINDS[line.charAt(0)]}">${line}\n</span>`,
  );
  const rest =
    alone === null
      ? "The rest of this file is too long to show here. The branch on GitHub has all of it."
      : html`<a class="button" href="${alone}">Show this file alone</a>`;
  return html`<details open><summary><span class="file">${fileLine(file)}</span></summary>
    ${rows.length > 0 && html`<pre tabindex="0"><code>${rows}</code></pre>`}
    ${(rows.length === 0 || path === cutPath) && html`<p class="more">${rest}</p>`}</details>`;
}
