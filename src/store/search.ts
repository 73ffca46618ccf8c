import { z } from "zod";
import type { Column } from "../board/model/column.ts";
import type { RunOutcome } from "../board/model/lane-parts.ts";
import { type CardId, cardIdSchema } from "../board/model/repository.ts";
import { CARD_ID, type Sql } from "./sql.ts";

/** What cards and runs are both found by. A card has the lanes of all its runs, and the outcome of the latest. */
export interface Filter {
  repositoryId?: number;
  /** Words that must all be in the title, numbers of the issue or its pull request, or a run's id. */
  text?: string;
  lane?: string;
  outcome?: RunOutcome;
}

export interface Slice {
  limit: number;
  offset?: number;
}

export type CardSearch = Filter & { column?: Column; needsPerson?: true };
export type RunSearch = Filter & { issue?: number; since?: number; live?: true };

type Conditions<Search> = Record<keyof Search, string>;

/** Each word is tried on every row. This many pick out a title, so later ones are ignored. */
const MOST_WORDS = 8;

// Both indexes hold every column that is named below, so a search reads no record but a gone card's.
const CARDS = "cards INDEXED BY cards_for_search";
const RUNS = "runs INDEXED BY runs_for_search";
const RUNS_OF_CARD = `${RUNS} WHERE runs.repository_id = cards.repository_id AND runs.issue = cards.issue`;
const HAS_LANE = "EXISTS (SELECT 1 FROM json_each(parts) WHERE value ->> 'lane' = :lane)";
// A title may have each accent as a character of its own, as text that is copied from a macOS file name does.
const HAS_WORDS = `${matchAll(":composed")} OR :decomposed != :composed AND ${matchAll(":decomposed")}`;

const RUN_CONDITIONS: Conditions<RunSearch> = {
  repositoryId: "repository_id = :repositoryId",
  issue: "issue = :issue",
  since: "started_at >= :since",
  live: "live = 1",
  text: `id = :text OR ${HAS_WORDS}`,
  lane: HAS_LANE,
  // With a lane too, it is that lane's own part which must have the outcome.
  outcome: `EXISTS (
    SELECT 1 FROM json_each(parts) WHERE value ->> 'outcome' = :outcome AND (:lane IS NULL OR value ->> 'lane' = :lane)
  )`,
};

const CARD_CONDITIONS: Conditions<CardSearch> = {
  repositoryId: "repository_id = :repositoryId",
  column: "column_name = :column",
  // Somebody else's pull request waits for nothing, and nobody can move a card for as long as its issue is gone.
  needsPerson: `column_name IN ('review', 'blocked') AND reason NOT IN ('externalIdle', 'externalDone')
      AND (reason != 'gone' OR json ->> 'gone' IS NULL)
    OR column_name = 'ready' AND reason IN ('noWorker', 'lowDisk')`,
  text: `${HAS_WORDS} OR (repository_id, issue) = (SELECT repository_id, issue FROM runs WHERE id = :text)`,
  lane: `lane = :lane OR EXISTS (SELECT 1 FROM ${RUNS_OF_CARD} AND ${HAS_LANE})`,
  outcome: `(SELECT parts ->> '$[0].outcome' FROM ${RUNS_OF_CARD} ORDER BY started_at DESC LIMIT 1) = :outcome`,
};

const CARD_ORDERS = { newest: "issue DESC, repository_id", "longest-wait": "moved_at, repository_id, issue" };

export type CardOrder = keyof typeof CARD_ORDERS;

/** Finds and counts cards and runs, in a time that does not depend on the size of their records. */
export class SearchStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  cards(search: CardSearch, order: CardOrder, slice: Slice): CardId[] {
    const query = `SELECT ${CARD_ID} FROM ${CARDS} ${where(CARD_CONDITIONS, search)} ORDER BY ${CARD_ORDERS[order]}`;
    return this.#slice(cardIdSchema, query, search, slice);
  }

  countCards(search: CardSearch): number {
    return this.#count(`${CARDS} ${where(CARD_CONDITIONS, search)}`, search);
  }

  /** Their ids, newest first. */
  runs(search: RunSearch, slice: Slice): string[] {
    const query = `SELECT json_quote(id) FROM ${RUNS} ${where(RUN_CONDITIONS, search)} ORDER BY started_at DESC, rowid DESC`;
    return this.#slice(z.string(), query, search, slice);
  }

  countRuns(search: RunSearch): number {
    return this.#count(`${RUNS} ${where(RUN_CONDITIONS, search)}`, search);
  }

  #slice<Found>(schema: z.ZodType<Found>, query: string, search: Filter, { limit, offset = 0 }: Slice): Found[] {
    const values = { ...bind(search), limit: Math.min(limit, Number.MAX_SAFE_INTEGER), offset };
    return this.#sql.records(schema, `${query} LIMIT :limit OFFSET :offset`, values);
  }

  #count(source: string, search: Filter): number {
    return this.#sql.numbers(`SELECT count(*) FROM ${source}`, bind(search))[0] ?? 0;
  }
}

function where<Search>(conditions: Conditions<Search>, search: Search): string {
  const given = (Object.keys(conditions) as (keyof Search)[]).filter((name) => search[name] !== undefined);
  return `WHERE ${given.map((name) => `(${conditions[name]})`).join(" AND ") || "true"}`;
}

function bind(search: Filter): object {
  const words = search.text?.split(/\s+/, MOST_WORDS) ?? [];
  const listPatterns = (form: string): string => JSON.stringify(words.map((word) => toPattern(word.normalize(form))));
  return { lane: null, ...search, composed: listPatterns("NFC"), decomposed: listPatterns("NFD") };
}

function matchAll(patterns: string): string {
  return `NOT EXISTS (SELECT 1 FROM json_each(${patterns}) WHERE words NOT GLOB value)`;
}

/** A number matches only whole. LIKE would ignore the case of ASCII letters alone, so each letter lists both of its own. */
function toPattern(word: string): string {
  if (/^\d+$/.test(word)) return `*[^0-9]${word}[^0-9]*`;
  if (/^#\d+$/.test(word)) return `*${word}[^0-9]*`;
  return `*${word.replace(/[\p{Lu}\p{Ll}*?[]/gu, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`)}*`;
}
