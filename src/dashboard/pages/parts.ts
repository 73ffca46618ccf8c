import { html } from "hono/html";
import type { Column } from "../../board/model/column.ts";
import type { CardId } from "../../board/model/repository.ts";
import { formatMoment, formatRelative, UNKNOWN } from "../../reports/figures.ts";
import { type CardName, columnTitle, reference } from "../../reports/names.ts";
import type { RunSummary } from "../../reports/runs.ts";

/** Markup from the `html` tag, which escapes every value that is not markup already. */
export type Html = ReturnType<typeof html>;
export type Content = Html | string | number | null | false | Content[];

/** Colours are named for the column that has them. */
export type Tone = Column;

export const OUTCOMES: Record<RunSummary["outcome"], { label: string; tone: Tone }> = {
  queued: { label: "Queued", tone: "ready" },
  running: { label: "Running", tone: "running" },
  changed: { label: "Changed", tone: "done" },
  "no-changes": { label: "No changes", tone: "backlog" },
  "needs-input": { label: "Needs input", tone: "waiting" },
  "too-large": { label: "Too large", tone: "waiting" },
  failed: { label: "Failed", tone: "blocked" },
  "timed-out": { label: "Timed out", tone: "blocked" },
  stopped: { label: "Stopped", tone: "backlog" },
};

export function cardPath({ repositoryId, issue }: CardId, query: Record<string, string> = {}): string {
  const search = new URLSearchParams(query);
  return `/cards/${repositoryId}/${issue}${search.size > 0 ? `?${search}` : ""}`;
}

/** A link to a live run names its log, so that the run's end does not take the log from under its reader. */
export function runQuery(run: RunSummary): Record<string, string> {
  return run.outcome === "running" || run.outcome === "queued" ? { run: run.id, view: "log" } : { run: run.id };
}

/** Names no run, so that the page goes on to the card's next one. A question's run is not the card's own. */
export function followQuery(live: RunSummary): Record<string, string> {
  return live.purpose === "ask" ? runQuery(live) : { view: "log" };
}

export function badge(tone: Tone, label: string): Html {
  return html`<span class="badge tone-${tone}">${label}</span>`;
}

export function columnBadge(column: Column | null): Html {
  return badge(column ?? "backlog", columnTitle(column));
}

export function outcomeBadge(outcome: RunSummary["outcome"]): Html {
  return badge(OUTCOMES[outcome].tone, OUTCOMES[outcome].label);
}

export function laneChip(lane: string): Html {
  return html`<span class="chip">${lane}</span>`;
}

export function otherLanesOf({ otherLanes }: RunSummary): Content {
  return otherLanes.map(
    ({ lane, purpose, outcome }) =>
      html`<small class="other-lane">with ${laneChip(lane)} (${purpose}) ${outcomeBadge(outcome)}</small>`,
  );
}

export function cardLink(card: CardName & { title: string }, query?: Record<string, string>): Html {
  return html`<a class="card-link" href="${cardPath(card, query)}">${card.title} <small>${reference(card)}</small></a>`;
}

export function outsideLink(url: string, label: string): Html {
  return html`<a class="button" href="${url}" target="_blank" rel="noreferrer">${label} <span aria-hidden="true">↗</span></a>`;
}

/** The text, with each of these commands in it as a button that copies the command. */
export function withCopyButtons(text: string, commands: string[]): Content {
  const [command, ...shorter] = commands.toSorted((left, right) => right.length - left.length);
  if (command === undefined) return text;
  const button = html`<button type="button" class="command" title="Copy this command">${command}</button>`;
  return text.split(command).map((part, index) => [index > 0 && button, withCopyButtons(part, shorter)]);
}

export function when(time: number, now: number): Html {
  const exact = new Date(time).toISOString();
  return html`<time datetime="${exact}" title="${formatMoment(time)}">${formatRelative(time, now)}</time>`;
}

export function lineCounts(lines: { added: number; removed: number } | null): Content {
  if (lines === null) return UNKNOWN;
  return html`<span class="lines"><ins>+${lines.added}</ins> <del>−${lines.removed}</del></span>`;
}

export function heading(title: string, lead: Content, controls: Content = null): Html {
  return html`<header class="heading"><div><h1>${title}</h1><p>${lead}</p></div>${controls}</header>`;
}

export function panel(title: string, body: Content): Html {
  return html`<section class="panel"><h2>${title}</h2>${body}</section>`;
}

export function empty(text: Content): Html {
  return html`<p class="empty">${text}</p>`;
}

export function stat(label: string, value: Content, note: Content, tone: Tone): Html {
  return html`<div class="stat tone-${tone}"><dt>${label}</dt><dd><b>${value}</b> <span>${note}</span></dd></div>`;
}

/** Rows whose value is null are left out. */
export function facts(rows: [string, Content][]): Html {
  const known = rows.filter(([, value]) => value !== null && value !== false);
  return html`<dl class="facts">${known.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

export function choices(label: string, options: { label: string; href: string; current: boolean }[]): Html {
  const links = options.map(
    (each) => html`<a href="${each.href}" aria-current="${String(each.current)}">${each.label}</a>`,
  );
  return html`<nav class="choices" aria-label="${label}">${links}</nav>`;
}

/** On a phone a list's rows stack, and other kinds scroll sideways: it takes focus so that a keyboard can do that. */
export function table(
  label: string,
  head: string[],
  rows: Content[][],
  kind: "list" | "figures" | "matrix" = "list",
): Html {
  return html`<div class="scrolls" role="region" aria-label="${label}" tabindex="0"><table class="${kind}">
    <thead><tr>${head.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
    <tbody>${rows.map((cells) => html`<tr>${cells.map((cell, index) => html`<td data-label="${head[index]}">${cell}</td>`)}</tr>`)}</tbody>
  </table></div>`;
}
