import type { Card } from "../board/model/card.ts";
import type { ReasonCode } from "../board/model/reason.ts";

/** What a card wants of a person, in a word or two. */
export interface Headline {
  text: string;
  /** `input` is a question, a plan or an objection to read; `trouble` is something that went wrong. */
  kind: "review" | "approved" | "input" | "trouble";
}

const HEADLINES: Partial<Record<ReasonCode, Headline>> = {
  review: { text: "To review", kind: "review" },
  answered: { text: "Answer to read", kind: "review" },
  subIssuesDone: { text: "To accept", kind: "review" },
  approved: { text: "Approved", kind: "approved" },
  ciRed: { text: "CI failed", kind: "trouble" },
  conflicting: { text: "Conflicts", kind: "trouble" },
  question: { text: "Question", kind: "input" },
  planned: { text: "Plan to approve", kind: "input" },
  splitPlanned: { text: "Split to approve", kind: "input" },
  tooLarge: { text: "Too large", kind: "input" },
  stopped: { text: "Stopped", kind: "input" },
  taken: { text: "Taken over", kind: "input" },
  failed: { text: "Run failed", kind: "trouble" },
  setupFailed: { text: "Set-up failed", kind: "trouble" },
  cardBudget: { text: "Budget spent", kind: "trouble" },
  noWorker: { text: "No worker", kind: "trouble" },
  lowDisk: { text: "Disk nearly full", kind: "trouble" },
};

/** Null for a card that wants nothing. */
export function findHeadline({ column, reason }: Card): Headline | null {
  if (reason.code === "review" && reason.params.failing?.length) return { text: "Checks failed", kind: "trouble" };
  if (reason.code === "review" && reason.params.opinionAsks) return { text: "Changes advised", kind: "input" };
  return HEADLINES[reason.code] ?? (column === "blocked" ? { text: "Blocked", kind: "trouble" } : null);
}
