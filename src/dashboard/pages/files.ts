import { html } from "hono/html";
import type { ChangedFile } from "../../board/model/change.ts";
import type { Handoff } from "../../board/model/handoff.ts";
import { formatBytes, formatNumber } from "../../reports/figures.ts";
import { revealControls } from "../../reports/text.ts";
import { type Content, type Html, lineCounts } from "./parts.ts";

/** More would push the agent's summary off the screen, so the rest are folded. */
const UNFOLDED = 8;
/** The diff has every file, in pages. */
const MOST_LISTED = 300;

/** A file's name, with all that happened to it. */
export function fileLine(file: ChangedFile): Html {
  const { path, from, change, mode, binary } = file;
  const notes = [change !== "modified" && change, mode && `mode ${mode.from} → ${mode.to}`, binary && "binary"];
  return html`<span>${from !== undefined && html`<code>${revealControls(from)}</code> → `}<code>${revealControls(path)}</code>
    <small>${notes.filter(Boolean).join(", ")}</small></span>${file.added + file.removed > 0 && lineCounts(file)}`;
}

export function changedFileList({ changedFiles, totals }: Handoff): Content {
  const lines = changedFiles.slice(0, MOST_LISTED).map(fileLine);
  const unlisted = totals.files - lines.length;
  return lines.length > 0 && fileList(lines, unlisted > 0 && `and ${formatNumber(unlisted)} more, which the diff has`);
}

export function workspaceFileList({ workspace: { files = [] } }: Handoff): Content {
  const lines = files.map(
    ({ path, bytes }) => html`<code>${revealControls(path)}</code><span class="lines">${formatBytes(bytes)}</span>`,
  );
  return (
    lines.length > 0 && html`<h3>Files in the temporary workspace, which are not in git</h3>${fileList(lines, false)}`
  );
}

function fileList(lines: Html[], ending: string | false): Html {
  const items = lines.map((line) => html`<li>${line}</li>`);
  const folded = items.splice(UNFOLDED);
  const summary = `${folded.length} more ${folded.length === 1 ? "file" : "files"}`;
  return html`<div class="files"><ul>${items}</ul>
    ${folded.length > 0 && html`<details><summary>${summary}</summary><ul>${folded}</ul></details>`}
    ${ending && html`<p class="more">${ending}</p>`}</div>`;
}
