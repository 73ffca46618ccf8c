import { html } from "hono/html";
import { banners } from "./banners.ts";
import type { Content, Html } from "./parts.ts";
import type { Sources } from "./sources.ts";

const SECTIONS = { Board: "/", Runs: "/runs", Lanes: "/lanes", Workspaces: "/workspaces", Report: "/report" };
const STYLESHEETS = ["base", "parts", "tables", "finder", "board", "waiting", "card", "timeline", "charts"];

export interface Page {
  title: string;
  section: keyof typeof SECTIONS | null;
  body: Content;
}

export function renderPage(page: Page, sources: Sources, now: number): Html {
  return shell({ ...page, body: [banners(sources, now), page.body] });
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
