import { html } from "hono/html";
import { z } from "zod";
import { COLUMNS, type Column } from "../../board/model/column.ts";
import { type BoardColumn, type CardSummary, readBoard, readColumn } from "../../reports/cards.ts";
import { formatDollars, formatNumber, formatSeconds } from "../../reports/figures.ts";
import { columnTitle, reference } from "../../reports/names.ts";
import { readNeedsYou, readWaitingCards } from "../../reports/needs-you.ts";
import type { RunSummary } from "../../reports/runs.ts";
import { listSchedules } from "../../reports/schedules.ts";
import { toFilter } from "../../reports/search.ts";
import type { Store } from "../../store/index.ts";
import type { Filter } from "../../store/search.ts";
import { bar } from "./charts.ts";
import { addressOf, finderForm, finderQuery, isNarrowed, type Listing, pager, sliceOf } from "./finder.ts";
import { badge, type Content, cardPath, empty, followQuery, type Html, heading, laneChip } from "./parts.ts";
import { schedulesPanel } from "./schedules.ts";
import type { Page } from "./shell.ts";
import type { Sources } from "./sources.ts";
import { toneOf, waitingList } from "./waiting.ts";

/** A column shows its newest cards, and links to the rest. */
const CARDS_PER_COLUMN = 10;
const WAITING_PER_PAGE = 10;
const TILES_PER_PAGE = 36;

/** These say no more than the card's column and pull request do. */
const SELF_EVIDENT = ["backlog", "running", "merged"];

export const boardQuery = finderQuery.extend({ column: z.enum(COLUMNS).optional() });

interface Board {
  store: Store;
  listing: Listing;
  filter: Filter;
  now: number;
}

export function boardPage(sources: Sources, query: z.infer<typeof boardQuery>, now: number): Page {
  const { store } = sources;
  const { column } = query;
  const listing = { path: "/", query };
  const filter = toFilter(store, query);
  const board = { store, listing, filter, now };
  const columns = readBoard(store, { ...filter, limit: column ? 0 : CARDS_PER_COLUMN }, now);
  const needsYou = store.search.countCards({ ...filter, needsPerson: true });
  const chosen = columns.find((each) => each.column === column);
  const body = [
    heading("Board", describeDay(sources, now), finderForm(sources, listing)),
    columnLinks(listing, columns, needsYou),
    chosen ? wholeColumn(board, chosen) : overview(board, columns, needsYou),
    !chosen && schedulesPanel(store, listSchedules(store, filter.repositoryId), now),
  ];
  const title = column ? columnTitle(column) : "Board";
  return { title: needsYou > 0 ? `(${formatNumber(needsYou)}) ${title}` : title, section: "Board", body };
}

function describeDay({ store, config }: Sources, now: number): string {
  const spent = store.ledger.spent(now);
  const cost = spent.dollars > 0 ? ` · ${formatDollars(spent.dollars)} reported` : "";
  return `${formatNumber(spent.runs)} of ${formatNumber(config.budgets.day.runs)} runs today${cost}`;
}

function columnLinks(listing: Listing, columns: BoardColumn[], needsYou: number): Html {
  function link(column: Column | undefined, title: string, count: number): Html {
    return html`<a class="${column ? `tone-${column}` : "tone-accent"} ${count === 0 && "vacant"}" href="${addressOf(listing, { column })}"
      aria-current="${String(column === listing.query.column)}"><span>${title}</span> <b>${formatNumber(count)}</b></a>`;
  }
  const links = columns.map(({ column, title, count }) => link(column, title, count));
  return html`<nav class="counts" aria-label="Columns">${link(undefined, "Needs you", needsYou)}${links}</nav>`;
}

function overview({ store, listing, filter, now }: Board, columns: BoardColumn[], needsYou: number): Html {
  if (columns.every(({ count }) => count === 0)) {
    const start = html`No cards yet. Add a <code>lane:NAME</code> label to an issue, or comment <code>/lane run</code> on it.`;
    return empty(isNarrowed(listing) ? "No card matches." : start);
  }
  const slice = sliceOf(listing, WAITING_PER_PAGE, needsYou);
  const { cards } = readNeedsYou(store, { ...filter, ...slice }, now);
  const nothing = isNarrowed(listing) ? "None of these cards needs you." : "No card needs you.";
  return html`<div class="overview">
    <section id="needs-you" aria-label="Needs you">
      <h2>Needs you <small>${needsYou === 0 ? nothing : "The longest wait is first."}</small></h2>
      ${needsYou > 0 && waitingList(cards, now)}${pager(listing, slice, needsYou)}
    </section>
    <section id="board" aria-label="All cards">
      <h2>All cards <small>Cards are moved on GitHub.</small></h2>
      <div class="board">${columns.map((column) => columnOf(listing, column))}</div>
    </section>
  </div>`;
}

function wholeColumn({ store, listing, filter, now }: Board, { column, title, count }: BoardColumn): Html {
  if (count === 0) return empty(isNarrowed(listing) ? `No card in ${title} matches.` : `No card is in ${title}.`);
  const waitsForPeople = column === "review" || column === "blocked";
  const slice = sliceOf(listing, waitsForPeople ? WAITING_PER_PAGE : TILES_PER_PAGE, count);
  const cards = waitsForPeople
    ? waitingList(readWaitingCards(store, { ...filter, ...slice, column }, now).cards, now)
    : html`<ul class="tiles">${readColumn(store, column, { ...filter, ...slice }, now).cards.map(tileOf)}</ul>`;
  return html`<section class="whole-column" aria-label="${title}">
    <h2>${title} <small>${waitsForPeople ? "The longest wait is first." : "The newest issue is first."}</small></h2>
    ${cards}${pager(listing, slice, count)}
  </section>`;
}

function columnOf(listing: Listing, { column, title, count, cards }: BoardColumn): Html {
  return html`<section class="column tone-${column} ${count === 0 && "vacant"}" id="${column}" aria-label="${title}">
    <h3>${title} <span>${formatNumber(count)}</span></h3>
    <ul>${cards.map(tileOf)}</ul>
    ${count > cards.length && html`<a class="more" href="${addressOf(listing, { column })}">Show all ${formatNumber(count)}</a>`}
  </section>`;
}

function tileOf(card: CardSummary): Html {
  const { headline, pullRequest, liveRun } = card;
  const lane = card.lane ?? card.lastLane;
  const place = card.stack.indexOf(pullRequest ?? 0) + 1;
  const why = !SELF_EVIDENT.includes(card.rule) && html`<p class="why">${card.why}</p>`;
  return html`<li><a class="tile tone-${toneOf(card)}" id="card-${card.repositoryId}-${card.issue}" href="${cardPath(card, liveRun ? followQuery(liveRun) : {})}">
    <small>${reference(card)}</small>
    <strong>${card.title}</strong>
    ${headline ? badge(toneOf(card), headline.text) : why}
    ${liveRun && activityOf(liveRun)}
    <footer>${lane !== null && laneChip(lane)}
      ${pullRequest !== null && html`<span class="pull">PR #${pullRequest}</span>`}
      ${place > 0 && html`<span>${place} of ${card.stack.length} in its stack</span>`}
      ${liveRun && html`<span>${formatSeconds(liveRun.seconds)}</span>`}</footer>
  </a></li>`;
}

function activityOf({ progress }: RunSummary): Content {
  if (!progress) return null;
  const done = progress.checklist.filter((item) => item.done).length;
  return [
    progress.activity !== "" && html`<p class="activity">${progress.activity}</p>`,
    progress.checklist.length > 0 &&
      bar([{ label: "Steps done", tone: "running", value: done }], progress.checklist.length),
  ];
}
