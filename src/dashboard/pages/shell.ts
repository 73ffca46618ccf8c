import { html } from "hono/html";
import { clock } from "../../clock.ts";
import { CLOCK_FIX, describeSkew } from "../../clock-keeper.ts";
import { formatMoment, formatRelative } from "../../reports/figures.ts";
import { describeHolds } from "../../reports/lanes.ts";
import { listProblems } from "../../reports/problems.ts";
import type { Store } from "../../store/index.ts";
import type { Content, Html } from "./parts.ts";
import type { Sources } from "./sources.ts";

const SECTIONS = { Board: "/", Runs: "/runs", Lanes: "/lanes", Workspaces: "/workspaces", Report: "/report" };
const STYLESHEETS = ["base", "parts", "tables", "finder", "board", "waiting", "card", "timeline", "charts"];

/** An archived repository can have one for each card, and each card's page has its own. */
const MOST_PROBLEMS = 3;

export interface Page {
  title: string;
  section: keyof typeof SECTIONS | null;
  body: Content;
}

export function renderPage(page: Page, sources: Sources, now: number): Html {
  const { store } = sources;
  const holds = describeHolds(store, sources.config, now);
  const brokenConfigs = store.repositories
    .all()
    .filter((repository) => repository.installed && repository.configProblem !== null)
    .map((repository) => `${repository.fullName} has an invalid config: ${repository.configProblem}`);
  const skew = describeSkew(clock.skew());
  const wrongClock = skew === null ? [] : [`${skew} ${CLOCK_FIX}`];
  const notices = [...holds, ...wrongClock, ...brokenConfigs, ...describeProblems(store)].map(
    (text) => html`<p class="notice">${text}</p>`,
  );
  const delay = describeDelay(sources, now);
  const behind = delay !== null && html`<p class="notice" id="behind">${delay}</p>`;
  return shell({ ...page, body: [html`<div id="notices">${behind}${notices}</div>`, page.body] });
}

/** Why the page may not show what has happened on GitHub. */
function describeDelay(sources: Sources, now: number): string | null {
  const since = sources.unreachableSince();
  const heldUntil = Math.max(...sources.allowances().map(({ pausedUntil }) => pausedUntil ?? 0));
  const effect = "Changes made there may not show here yet, and Laneway's writes wait.";
  if (since !== null)
    return `GitHub has not answered since ${formatMoment(since)} (${formatRelative(since, now)}). ${effect}`;
  return heldUntil > now ? `GitHub's rate limit holds Laneway back until ${formatMoment(heldUntil)}. ${effect}` : null;
}

function describeProblems(store: Store): string[] {
  const problems = listProblems(store).map(({ subject, why, next }) => `${subject}: ${why} ${next}`);
  const hidden = problems.length - MOST_PROBLEMS;
  return hidden > 0
    ? [...problems.slice(0, MOST_PROBLEMS), `And ${hidden} more, which "laneway doctor" lists.`]
    : problems;
}

export function problemPage(title: string, text: string): Html {
  const body = html`<div class="problem"><h1>${title}</h1><p>${text}</p><a class="button" href="/">To the board</a></div>`;
  return shell({ title, section: null, body });
}

/** A browser that has the token swaps this for the real page at once, unless the link brought a wrong one. */
export function lockedPage(linkHasToken: boolean): Html {
  const fix = html`Run <code>laneway dashboard</code> where Laneway runs, and open the link that it prints.`;
  const text = linkHasToken
    ? html`<h1>This link's token is wrong</h1>
      <p>The link may have been cut off when it was copied, or the token may have been replaced since.</p><p>${fix}</p>
      <p>If this browser has opened the dashboard before, it still has that token.</p><a class="button" href="/">To the board</a>`
    : html`<h1>This page needs its token</h1><p>${fix}</p>`;
  const body = html`<div class="problem locked">${text}</div>`;
  return shell({ title: "Locked", section: null, body });
}

function shell({ title, section, body }: Page): Html {
  const links = Object.entries(SECTIONS).map(
    ([name, href]) => html`<a href="${href}" aria-current="${name === section ? "page" : "false"}">${name}</a>`,
  );
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · Laneway</title>
  <link rel="icon" href="/assets/logo.svg">
  ${STYLESHEETS.map((name) => html`<link rel="stylesheet" href="/assets/${name}.css">`)}
  <script type="module" src="/assets/main.js"></script>
</head>
<body>
  <a class="skip" href="#main">Skip to the content</a>
  <header class="top">
    <a class="brand" href="/"><img src="/assets/logo.svg" alt="" width="24" height="24">Laneway</a>
    <nav id="sections" aria-label="Sections">${links}</nav>
    <span id="connection" role="status"></span>
    <button id="theme" type="button" aria-label="Switch between light and dark"></button>
    <p id="outage" role="alert"></p>
  </header>
  <main id="main" tabindex="-1">${body}</main>
  <p id="toast" aria-live="polite"></p>
</body>
</html>`;
}
