import { html } from "hono/html";
import { formatMoment, formatRelative } from "../../reports/figures.ts";
import { listNotices } from "../../reports/notices.ts";
import type { Html } from "./parts.ts";
import type { Sources } from "./sources.ts";

/** What stands above every page, the gravest first. The first `data-status` takes the place of "Live" in the header. */
export function banners(sources: Sources, now: number): Html {
  const faults = sources
    .faults()
    .map(({ why, next, since }) => banner(`${why} ${next} This began at ${describeTime(since, now)}.`, "Stuck"));
  const delay = describeDelay(sources, now);
  const notices = listNotices(sources.store, sources.config, now).map((text) => html`<p class="notice">${text}</p>`);
  return html`<div id="notices">${faults}${delay !== null && banner(delay, "Behind GitHub")}${notices}</div>`;
}

function banner(text: string, status: string): Html {
  return html`<p class="notice tone-blocked" data-status="${status}">${text}</p>`;
}

/** Why the page may not show what has happened on GitHub. */
function describeDelay(sources: Sources, now: number): string | null {
  const since = sources.unreachableSince();
  const heldUntil = Math.max(...sources.allowances().map(({ pausedUntil }) => pausedUntil ?? 0));
  const effect = "Changes made there may not show here yet, and Laneway's comments and labels are delayed.";
  if (since !== null) return `GitHub has not answered since ${describeTime(since, now)}. ${effect}`;
  if (heldUntil > now) return `GitHub is rate limiting Laneway until ${describeTime(heldUntil, now)}. ${effect}`;
  return null;
}

function describeTime(time: number, now: number): string {
  return `${formatMoment(time)} (${formatRelative(time, now)})`;
}
