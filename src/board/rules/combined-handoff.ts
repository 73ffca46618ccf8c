import { handoffComment } from "../messages/handoff.ts";
import type { Split } from "../model/card.ts";
import { summariseChanges } from "../model/change.ts";
import { repositoryUrl } from "../model/facts.ts";
import type { Handoff } from "../model/handoff.ts";
import { cardKey } from "../model/repository.ts";
import { UNKNOWN_USAGE } from "../model/usage.ts";
import { type Draft, once } from "./draft.ts";

/** Hands off a parent with what its sub-issues did, which is also what its own parent and dependants are given. */
export function handOffWhole(draft: Draft, split: Split): void {
  const { card, repository, snapshot } = draft;
  const children = split.issues.map(({ number }) => ({
    number,
    card: draft.related[cardKey({ repositoryId: card.repositoryId, issue: number })],
  }));
  const results = children.flatMap(({ number, card: child }) => (child?.result ? [{ number, ...child.result }] : []));
  const changedFiles = results.flatMap((result) => result.files);
  const summary = results.map((result) => `- #${result.number}: ${result.summary.split("\n")[0]}`).join("\n");
  card.result = { summary, files: changedFiles };

  const handoff: Handoff = {
    version: 1,
    runId: `${split.id}-whole`,
    lane: card.lastRun?.lane ?? "",
    attempt: card.lastRun?.attempt ?? 1,
    outcome: changedFiles.length > 0 ? "changed" : "no-changes",
    branch: null,
    baseSha: null,
    headSha: null,
    pullRequest: null,
    ...summariseChanges(changedFiles),
    checks: [],
    flags: [],
    subIssues: children.map((child) => ({ issue: child.number, pullRequest: child.card?.pullRequest ?? null })),
    agent: { summary },
    usage: {
      ...UNKNOWN_USAGE,
      seconds: children.reduce((sum, child) => sum + (child.card?.spend.time ?? 0), 0) / 1000,
    },
    workspace: {},
  };
  const place = { repository: repository.fullName, url: repositoryUrl(snapshot), issue: card.issue };
  const extras = { logTail: "", checkOutputs: [], unreadImages: 0, feedback: [] };
  const delivery = { handoff, reason: card.rest.reason, language: repository.config.language, ...place, ...extras };
  once(draft, `handoff:${handoff.runId}`, "handoff", handoffComment(delivery));
}
