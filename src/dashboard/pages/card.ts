import { html } from "hono/html";
import { z } from "zod";
import { listCommands } from "../../board/messages/reason.ts";
import type { Card } from "../../board/model/card.ts";
import type { CardId } from "../../board/model/repository.ts";
import type { Run } from "../../board/model/run.ts";
import { type CardDetail, describeCard } from "../../reports/cards.ts";
import { formatDollars, formatNumber, formatSeconds } from "../../reports/figures.ts";
import { describeStack, pullRequestUrl, reference } from "../../reports/names.ts";
import { describeRemovals } from "../../reports/removals.ts";
import { formatCost, type RunSummary } from "../../reports/runs.ts";
import { listCardWorkspaces } from "../../reports/workspaces.ts";
import { diffViews } from "./diff.ts";
import { handoffView } from "./handoff.ts";
import {
  type Content,
  cardPath,
  choices,
  columnBadge,
  empty,
  facts,
  type Html,
  laneChip,
  otherLanesOf,
  outcomeBadge,
  outsideLink,
  panel,
  runQuery,
  when,
  withCopyButtons,
} from "./parts.ts";
import type { Page } from "./shell.ts";
import type { Sources } from "./sources.ts";
import { timelineOf } from "./timeline.ts";
import { evidenceList } from "./waiting.ts";
import { removalOf } from "./workspaces.ts";

const VIEWS = { handoff: "Handoff", log: "Log", diff: "Diff" };

/** Without `run`, the page follows the card from one run to the next. */
export const cardQuery = z.object({
  run: z.string().optional(),
  view: z.enum(["handoff", "log", "diff"]).optional(),
  page: z.coerce.number().int().positive().optional(),
  file: z.string().optional(),
});

type Query = z.infer<typeof cardQuery>;

export function cardPages(sources: Sources): (id: CardId, query: Query, now: number) => Promise<Page | null> {
  const { store } = sources;
  const diffView = diffViews(sources.clones);

  async function viewsOf(run: Run, card: CardDetail, query: Query): Promise<Html> {
    const { view = run.conclusion ? "handoff" : "log", page, file } = query;
    const link = (more: Record<string, string | number | undefined>): string => {
      const entries = Object.entries({ run: query.run, ...more }).filter(([, value]) => value !== undefined);
      return cardPath(card, Object.fromEntries(entries.map(([name, value]) => [name, String(value)])));
    };
    const tabs = Object.entries(VIEWS).map(([name, label]) => ({
      label,
      href: link({ view: name }),
      current: name === view,
    }));
    const shown =
      view === "diff"
        ? await diffView(run, { page, file }, (part) => link({ view, ...part }))
        : { handoff: handoffView, log: logView }[view](run);
    return html`<section class="panel run" aria-label="Result"><header>${choices("Views of the run", tabs)}</header>${shown}</section>`;
  }

  return async (id, query, now) => {
    const card = store.cards.get(id);
    if (!card) return null;
    const detail = describeCard(store, card, now);
    const latest = detail.runs.find(({ purpose }) => purpose !== "ask") ?? detail.runs[0];
    const summary = detail.runs.find(({ id }) => id === (query.run ?? latest?.id));
    const run = summary && store.runs.get(summary.id);
    if (!run && query.run !== undefined) return null;

    const newer = latest && summary && latest.startedAt > summary.startedAt && newerRunNotice(latest, query);
    const shown = run
      ? [newer ?? null, runPanel(run, summary, now), await viewsOf(run, detail, query)]
      : html`<section class="panel">${empty("This card has had no run yet.")}</section>`;
    const body = html`${header(detail, listCommands(card.reason))}
      <div class="card-layout">
        <div>${shown}</div>
        <aside>${summary && [checklistOf(summary), steersOf(summary)]}${runList(detail, summary, now)}${panel("Details", detailsOf(sources, card, detail, now))}</aside>
      </div>`;
    return { title: `${reference(detail)} ${detail.title}`, section: "Board", body };
  };
}

function header(card: CardDetail, commands: string[]): Html {
  const { pullRequest } = card;
  return html`<header class="heading">
      <div><h1>${card.title}</h1><p>${columnBadge(card.column)} ${reference(card)}</p></div>
      <div class="links">${pullRequest !== card.issue && outsideLink(card.url, "Issue")}
        ${pullRequest !== null && outsideLink(pullRequestUrl(card, pullRequest), `Pull request #${pullRequest}`)}</div>
    </header>
    <dl class="reason tone-${card.column ?? "backlog"}">
      <div><dt>Why it is here</dt><dd>${card.why}${evidenceList(card.evidence)}</dd></div>
      <div><dt>What a person can do</dt><dd>${withCopyButtons(card.next, commands)}</dd></div>
      ${card.questions.map(({ by, text, state }) => html`<div><dt>Question from ${by}</dt><dd><q>${text}</q> ${state}</dd></div>`)}
      ${card.problems.map(({ why, next }) => html`<div><dt>Problem</dt><dd>${why}</dd></div><div><dt>Fix</dt><dd>${next}</dd></div>`)}
    </dl>`;
}

function newerRunNotice(latest: RunSummary, { view }: Query): Html {
  return html`<p class="notice newer"><span>This is an earlier run. The latest: ${nameRun(latest)} ${outcomeBadge(latest.outcome)}</span>
    <a class="button" href="${cardPath(latest, view && { view })}">Follow the card</a></p>`;
}

function nameRun({ purpose, attempt }: RunSummary): string {
  return `${purpose}, attempt ${attempt}`;
}

function runPanel(run: Run, summary: RunSummary, now: number): Html {
  const { tokens, dollars } = summary;
  const queued = (run.startedAt - run.inputs.request.at) / 1000;
  const noCost = run.inputs.lanes.length === 0 ? "no model" : "cost unknown";
  const figures = [
    formatSeconds(summary.seconds),
    tokens !== null && `${formatNumber(tokens)} tokens`,
    dollars === null ? noCost : formatCost(summary),
  ];
  return html`<section class="panel run" aria-label="Run">
    <header><div><h2>${nameRun(summary)}</h2> ${laneChip(summary.lane)} ${outcomeBadge(summary.outcome)}</div>
      <b>${figures.filter(Boolean).join(" · ")}</b>
      <small>Started ${when(run.startedAt, now)}${queued >= 60 && `, after ${formatSeconds(queued)} in the queue`} · <code>${run.id}</code></small></header>
    ${timelineOf(run, now)}</section>`;
}

function checklistOf({ progress }: RunSummary): Content {
  if (!progress || progress.checklist.length === 0) return null;
  const items = progress.checklist.map(
    ({ text, done }) =>
      html`<li><span role="img" aria-label="${done ? "Done" : "To do"}" class="${done && "done"}"></span>${text}</li>`,
  );
  return panel("The agent's plan", html`<ul class="checklist">${items}</ul>`);
}

function steersOf({ steers }: RunSummary): Content {
  const rows = steers.map(({ by, text, given }): [string, Content] => [
    by,
    html`<p class="words">${text}</p>${!given && html`<small>Not given yet</small>`}`,
  ]);
  return rows.length > 0 && panel("Steers", facts(rows));
}

/** The page's script fills it, and keeps it across updates. */
function logView(run: Run): Html {
  const source = `/runs/${encodeURIComponent(run.id)}/log`;
  return html`<pre class="log" id="log-${run.id}" data-log="${source}" role="region" aria-label="Log" tabindex="0"></pre>`;
}

function runList(card: CardDetail, current: RunSummary | undefined, now: number): Content {
  if (card.runs.length === 0) return null;
  const items = card.runs.map(
    (run) => html`<li><a href="${cardPath(card, runQuery(run))}" aria-current="${String(run === current)}">
      <span>${laneChip(run.lane)} ${outcomeBadge(run.outcome)}</span>
      <span class="spent">${formatSeconds(run.seconds)}${run.dollars !== null && ` · ${formatCost(run)}`}</span>
      <small>${nameRun(run)} · ${when(run.startedAt, now)}</small>${otherLanesOf(run)}</a></li>`,
  );
  return panel("Runs", html`<ol class="run-list">${items}</ol>`);
}

function detailsOf({ config, store }: Sources, card: Card, detail: CardDetail, now: number): Html {
  const { approval, branch, blockers, spend, liveRun } = detail;
  // A run's time and cost join the card's when it ends.
  const seconds = spend.time / 1000 + (liveRun?.seconds ?? 0);
  const dollars = spend.dollars + (liveRun?.dollars ?? 0);
  const remaining = store.reclaimed.at(card) === null ? listCardWorkspaces(card, detail, config) : [];
  const workspaces = remaining.map(
    (workspace) =>
      html`<p><code>${workspace.folder}</code><br><small>Removal: ${removalOf(workspace, now)}</small></p>`,
  );
  return facts([
    ["Rule", html`<code>${detail.rule}</code>`],
    ["Approved", approval && html`by ${approval.by}, ${when(approval.at, now)}`],
    ["Branch", branch !== null && html`<code>${branch}</code>`],
    ["Merge order", describeStack(detail)],
    ["Blockers", blockers.length > 0 && blockers.map(reference).join(", ")],
    [
      "Spent",
      spend.runs > 0 &&
        `${spend.runs} of ${config.budgets.card.runs + card.budget.spendAtReset.runs} runs, ${formatSeconds(seconds)}${dollars > 0 ? `, ${formatDollars(dollars)} reported` : ""}`,
    ],
    ["Workspace", workspaces.length > 0 && workspaces],
    ["Clean-up", describeRemovals(store, config, card)],
  ]);
}
