import type { Database } from "better-sqlite3";
import { z } from "zod";

// Format 1 to format 2. This names only the fields that change, and imports nothing that a later release may alter.

const any = z.unknown();
const object = z.looseObject({});
const placement = z.object({ column: any, reason: any });

const oldConfig = z.looseObject({
  base: z.string().optional(),
  setupTimeout: z.number(),
  checks: z.record(z.string(), z.looseObject({ timeout: z.number() })),
});

const oldRepository = z.looseObject({ config: oldConfig });

const oldCard = z.looseObject({
  rest: placement,
  split: z.looseObject({ approvedBy: z.string().nullable() }).nullable(),
  overdue: z.object({ at: any, hindrance: any }).optional(),
});

const oldStep = z.looseObject({
  kind: z.string(),
  trouble: z.object({ detail: any, retryAt: z.number().nullable() }).optional(),
});

const oldRun = z.looseObject({
  terms: z.looseObject({ config: oldConfig, request: object, card: object }),
  steps: z.array(oldStep),
  holding: z.array(z.string()),
  halt: object.nullable(),
  conclusion: object.nullable(),
});

const STEP_KINDS: Record<string, string> = { turn: "slot", begin: "fetch", compose: "commit" };

/** What cards and runs are found by. All but `parts` are computed from the record, and only the indexes store them. */
const SEARCH_COLUMNS = `
  ALTER TABLE cards ADD COLUMN words TEXT AS (concat(' ', json ->> 'title', ' #', issue, ' #', pull_request, ' '));
  ALTER TABLE cards ADD COLUMN lane TEXT AS (coalesce(json ->> '$.queue.lanes[0]', json ->> 'lane'));
  ALTER TABLE cards ADD COLUMN reason TEXT AS (json ->> '$.reason.code');
  ALTER TABLE cards ADD COLUMN moved_at INTEGER
    AS (coalesce(json ->> 'movedAt', json ->> '$.lastRun.endedAt', json ->> 'createdAt'));
  CREATE INDEX cards_for_search ON cards (column_name, issue, repository_id, moved_at, reason, lane, words);

  ALTER TABLE runs ADD COLUMN words TEXT AS (
    concat(' ', json ->> '$.inputs.prompt.title', ' #', issue, ' #', json ->> '$.conclusion.handoff.pullRequest', ' ')
  );
  ALTER TABLE runs ADD COLUMN parts TEXT NOT NULL DEFAULT '[]';
  CREATE INDEX runs_for_search ON runs (repository_id, issue, started_at, id, live, parts, words);
`;

export function migrateToFormat2(database: Database): void {
  const convert = (name: string, change: (old: unknown, ...more: unknown[]) => object): void => {
    database.function(name, { varargs: true }, (json, ...more) =>
      JSON.stringify(change(JSON.parse(String(json)), ...more)),
    );
  };
  convert("convert_card", convertCard);
  convert("convert_run", convertRun);
  convert("convert_repository", convertRepository);
  database.exec(`
    UPDATE cards SET json = convert_card(
      json,
      EXISTS (SELECT 1 FROM runs WHERE id = cards.json ->> 'runId' AND runs.json ->> 'halt' IS NULL),
      coalesce(
        (SELECT repositories.json ->> '$.config.base' FROM repositories WHERE id = cards.repository_id),
        (SELECT snapshots.json ->> 'defaultBranch' FROM snapshots
         WHERE snapshots.repository_id = cards.repository_id AND snapshots.issue = cards.issue),
        ''
      )
    );
    CREATE TABLE moves (
      issue_node_id TEXT NOT NULL, delivery TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (issue_node_id, delivery)
    );
    ALTER TABLE runs RENAME COLUMN holding TO slots;
    UPDATE runs SET json = convert_run(json), slots = iif(slots = '[]', 'null', slots);
    DROP INDEX one_live_run_per_card;
    CREATE UNIQUE INDEX one_live_run_per_card
      ON runs (repository_id, issue, json ->> '$.inputs.request.purpose' IS 'ask') WHERE live = 1;
    UPDATE repositories SET json = convert_repository(json);
    CREATE TABLE writes (caller TEXT NOT NULL, sent_at INTEGER NOT NULL);
    CREATE INDEX writes_by_caller ON writes (caller, sent_at);
    CREATE TABLE checks (
      key TEXT NOT NULL, environment TEXT NOT NULL, measured_at INTEGER NOT NULL, expires_at INTEGER NOT NULL,
      json TEXT NOT NULL, PRIMARY KEY (key, environment)
    );
    CREATE TABLE problems (
      subject TEXT NOT NULL, action TEXT NOT NULL, due_at INTEGER NOT NULL, json TEXT NOT NULL,
      PRIMARY KEY (subject, action)
    );
    CREATE TABLE reclaimed (
      repository_id INTEGER NOT NULL, issue INTEGER NOT NULL, reclaimed_at INTEGER NOT NULL, logs_from INTEGER NOT NULL,
      PRIMARY KEY (repository_id, issue)
    );
    CREATE TABLE schedules (
      repository_id INTEGER NOT NULL, name TEXT NOT NULL, since INTEGER NOT NULL, due_at INTEGER, json TEXT NOT NULL,
      PRIMARY KEY (repository_id, name)
    );
  `);
  database.exec(SEARCH_COLUMNS);
}

function convertCard(old: unknown, isRunning: unknown, base: unknown): object {
  const card = oldCard.parse(old);
  const { repositoryId, issue, column, reason, title, rank, lookAgainAt, revision, runId, lastRun, result } = card;
  const { createdAt, gone, lane, approval, repairs, blockers, depth, shown, split } = card;
  return {
    ...{ repositoryId, issue, column, reason, title, rank, lookAgainAt, revision, runId, lastRun, result },
    ...{ createdAt, gone, lane, approval, repairs, blockers, depth, shown },
    state: isRunning ? { kind: "running", next: card.request } : convertState(card),
    queue: card.queuedFor && { lanes: card.queuedFor, reason: card.queueReason },
    handled: {
      orders: card.watermark,
      refusedLogins: card.refused,
      deliveredCommentIds: card.heard,
      otherPullRequests: card.pointedOut,
    },
    branch: { name: card.branch, base, generation: card.generation, headSha: card.headSha, oldHeads: card.oldHeads },
    pullRequest: card.pullRequest && {
      number: card.pullRequest,
      ended: card.pullRequestEnded,
      mergeCommit: card.mergeCommit,
    },
    work: gatherWork(card, card.unpublishedRunId !== null),
    split: split && { id: split.id, subtasks: split.subtasks, issues: split.issues },
    budget: { spend: card.spend, spendAtReset: card.forgiven },
    retention: { workspaces: card.workspaces, safeCommits: card.safeCommits, pinned: card.keep },
  };
}

function convertState(card: z.infer<typeof oldCard>): object {
  const { request, rest, split, closedAt, archivedAt, ignoredFiles } = card;
  if (request) return { kind: "queued", request, previous: rest };
  if (split?.approvedBy) return { kind: "splitting", approvedBy: split.approvedBy, previous: rest };
  if (closedAt === null) return { kind: "idle", ...rest };
  const overdue = card.overdue ? { at: card.overdue.at, blocker: card.overdue.hindrance } : null;
  return { kind: "closed", ...rest, at: closedAt, archivedAt, ignoredFiles, overdue };
}

function convertRun(old: unknown): object {
  const { terms, steps, holding, halt, conclusion, ...run } = oldRun.parse(old);
  const { config, laneTerms, brief, inherited, card, ...inputs } = terms;
  const { pullRequest, headSha, generation, depth, workspaces } = card;
  const work = gatherWork(card, terms.request.purpose === "publish");
  return {
    ...run,
    planVersion: 1,
    inputs: {
      ...inputs,
      configText: writeConfig(config),
      laneSettings: laneTerms,
      prompt: brief,
      lastReport: inherited,
      card: { pullRequest, headSha, generation, depth, workspaces, work },
    },
    steps: steps.map(convertStep),
    slots: holding.length > 0 ? holding : null,
    stop: halt && { branchClosed: halt.dead, shownAtOnce: halt.shownAtOnce },
    conclusion: conclusion && { ...conclusion, work: gatherWork(conclusion, conclusion.awaitsPublishing) },
  };
}

/** A step keeps its numbered name, which its job's id and its progress are filed under. */
function convertStep({ key, kind, tries, trouble, ...step }: z.infer<typeof oldStep>): object {
  const error = trouble && { detail: trouble.detail, tries, next: trouble.retryAt === null ? "give-up" : "retry" };
  const wasStopped = kind === "begin" && object.safeParse(step.result).data?.kind === "stopped";
  const stop = wasStopped && { result: undefined, error: { detail: "", tries: 0, next: "stop" } };
  return { ...step, name: key, kind: STEP_KINDS[kind] ?? kind, error, ...stop };
}

function gatherWork({ unpublished, conversation, race }: Record<string, unknown>, awaitsPublishing: unknown): object {
  return { unpublished, awaitsPublishing, conversation, race };
}

function convertRepository(old: unknown): object {
  const { config, configProblem, ...repository } = oldRepository.parse(old);
  return { ...repository, validConfigText: configProblem === null ? repository.configText : writeConfig(config) };
}

/** Format 1 kept a config only as it was parsed. JSON is YAML too, so only its durations need their unit back. */
function writeConfig({ setupTimeout, checks, ...config }: z.infer<typeof oldConfig>): string {
  const written = Object.entries(checks).map(([name, check]) => [name, { ...check, timeout: `${check.timeout}ms` }]);
  return JSON.stringify({ ...config, setupTimeout: `${setupTimeout}ms`, checks: Object.fromEntries(written) });
}
