import { html } from "hono/html";
import { z } from "zod";
import { RUN_OUTCOMES } from "../../board/model/lane-parts.ts";
import { formatNumber } from "../../reports/figures.ts";
import { findRepositoryId } from "../../reports/search.ts";
import type { Slice } from "../../store/search.ts";
import { type Content, type Html, OUTCOMES } from "./parts.ts";
import type { Sources } from "./sources.ts";

// The search box, the filters and the pages of a list. All of their state is in the address.

const LONGEST_SEARCH = 200;

export const finderQuery = z.object({
  q: z.string().max(LONGEST_SEARCH).optional(),
  repository: z.string().optional(),
  lane: z.string().optional(),
  outcome: z.enum(RUN_OUTCOMES).optional(),
  page: z.coerce.number().int().positive().max(1_000_000).optional(),
});

/** A list's path and its query. */
export interface Listing {
  path: string;
  query: z.infer<typeof finderQuery> & { column?: string };
}

type Option = [value: string, label: string];

export function addressOf({ path, query }: Listing, changes: Listing["query"] = {}): string {
  const given = Object.entries({ ...query, page: undefined, ...changes }).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]): Option => [name, String(value)]));
  return search.size > 0 ? `${path}?${search}` : path;
}

export function isNarrowed({ query: { q, repository, lane, outcome } }: Listing): boolean {
  return (q ?? repository ?? lane ?? outcome) !== undefined;
}

export function finderForm({ store, config }: Sources, listing: Listing): Html {
  const { q = "", repository, lane, outcome, column } = listing.query;
  const repositories = store.repositories.all();
  const chosen = repository && (store.repositories.get(findRepositoryId(store, repository))?.fullName ?? repository);
  const outcomes = RUN_OUTCOMES.map((each): Option => [each, OUTCOMES[each].label]);
  const cleared = addressOf({ path: listing.path, query: { column } });
  return html`<form class="finder" id="finder" role="search" action="${listing.path}">
    ${column !== undefined && html`<input type="hidden" name="column" value="${column}">`}
    <input type="search" id="search" name="q" value="${q}" maxlength="${LONGEST_SEARCH}" autocomplete="off"
      placeholder="Search by number or words" aria-label="Search" aria-keyshortcuts="/">
    ${select("repository", "Any repository", named(repositories.map(({ fullName }) => fullName)), chosen)}
    ${select("lane", "Any lane", named(Object.keys(config.lanes)), lane)}
    ${select("outcome", "Any outcome", outcomes, outcome)}
    ${isNarrowed(listing) && html`<a class="button" href="${cleared}">Clear</a>`}
  </form>`;
}

function named(names: string[]): Option[] {
  return names.map((name) => [name, name]);
}

/** A value that is no longer offered, such as a lane that has been removed, still shows as chosen. */
function select(name: string, any: string, known: Option[], chosen = ""): Html {
  const options: Option[] = [["", any], ...known];
  if (!options.some(([value]) => value === chosen)) options.push([chosen, chosen]);
  return html`<select id="by-${name}" name="${name}" aria-label="Filter by ${name}">${options.map(
    ([value, label]) => html`<option value="${value}" ${value === chosen && "selected"}>${label}</option>`,
  )}</select>`;
}

/** The page that the address asks for, or the last one where the list has shrunk since. */
export function sliceOf({ query }: Listing, size: number, count: number): Required<Slice> {
  const page = Math.min(query.page ?? 1, Math.max(1, Math.ceil(count / size)));
  return { limit: size, offset: (page - 1) * size };
}

export function pager(listing: Listing, { limit, offset }: Required<Slice>, count: number): Content {
  if (count <= limit) return null;
  const current = offset / limit + 1;
  const last = Math.ceil(count / limit);

  function link(label: string, page: number): Html {
    if (page === current || page < 1 || page > last) return html`<span class="button">${label}</span>`;
    return html`<a class="button" href="${addressOf(listing, { page: page === 1 ? undefined : page })}">${label}</a>`;
  }

  return html`<nav class="pager" aria-label="Pages">
    <p>${formatNumber(offset + 1)}–${formatNumber(Math.min(offset + limit, count))} of ${formatNumber(count)}</p>
    ${link("First", 1)}${link("Previous", current - 1)}${link("Next", current + 1)}${link("Last", last)}
  </nav>`;
}
