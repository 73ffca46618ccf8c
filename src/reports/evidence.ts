import type { Card } from "../board/model/card.ts";
import { asksForChanges, type Check, type Handoff, isFailing, type TestProof } from "../board/model/handoff.ts";
import { PURPOSES } from "../board/model/request.ts";
import type { CiResult } from "../board/model/snapshot.ts";
import type { Store } from "../store/index.ts";

/** One thing that is known of a card's change. */
export interface Evidence {
  kind: "checks" | "ci" | "proof" | "opinion";
  state: "good" | "bad" | "doubtful" | "neutral";
  text: string;
}

type Finding = Omit<Evidence, "kind">;

/** How far back to look for a run that measured the same commit. */
const RECENT_RUNS = 6;
const MOST_NAMES = 3;

const CHECK_GROUPS: (Finding & { includes(check: Check): boolean })[] = [
  { state: "bad", text: "Checks failed", includes: isFailing },
  { state: "doubtful", text: "Checks failed as on the base", includes: ({ failsOnBase }) => failsOnBase === true },
  { state: "good", text: "Checks passed", includes: ({ status }) => status === "passed" },
  { state: "neutral", text: "Checks skipped", includes: ({ status }) => status === "skipped" },
];

const PROOFS: Record<NonNullable<TestProof["verdict"]>, Finding> = {
  proves: { state: "good", text: "New tests fail without the change" },
  "passes-without": { state: "doubtful", text: "New tests pass without the change" },
  unknown: { state: "neutral", text: "Test proof inconclusive" },
};

/** Checks, proof and opinion are of the last commit that was handed off, and CI is from the last read of GitHub. */
export function gatherEvidence(store: Store, card: Card): Evidence[] {
  const handoffs = listHandoffsOfLastCommit(store, card);
  const read = store.cards.snapshot(card)?.pullRequest;
  const pullRequest = read?.state === "open" && !card.branch.oldHeads.includes(read.headSha) ? read : null;
  const measured = handoffs.find(({ checks }) => checks.length > 0);
  const isOutdated = pullRequest !== null && pullRequest.headSha !== handoffs[0]?.headSha;

  function ofCommit(kind: Evidence["kind"], findings: Finding[]): Evidence[] {
    return findings.map(({ state, text }) =>
      isOutdated
        ? { kind, state: state === "good" ? "neutral" : state, text: `${text}, before the latest push` }
        : { kind, state, text },
    );
  }

  const unchecked: Evidence[] =
    handoffs[0]?.pullRequest && !measured ? [{ kind: "checks", state: "neutral", text: "No checks ran" }] : [];
  return [
    ...unchecked,
    ...ofCommit("checks", describeChecks(measured?.checks ?? [])),
    ...describeCi(pullRequest?.ci ?? []).map((finding): Evidence => ({ kind: "ci", ...finding })),
    ...ofCommit("proof", describeProof(handoffs.find(({ testProof }) => testProof)?.testProof)),
    ...ofCommit("opinion", describeOpinion(handoffs.find(({ opinion }) => opinion)?.opinion)),
  ];
}

/** Newest first. A review or a check adds to what the author's run measured. */
function listHandoffsOfLastCommit(store: Store, { repositoryId, issue }: Card): Handoff[] {
  const handoffs = store.search.runs({ repositoryId, issue }, { limit: RECENT_RUNS }).flatMap((id) => {
    const run = store.runs.get(id);
    return run?.conclusion && !PURPOSES[run.inputs.request.purpose].readsOnly ? run.conclusion.handoff : [];
  });
  return handoffs.filter(({ headSha }, index) => index === 0 || (headSha !== null && headSha === handoffs[0]?.headSha));
}

function describeChecks(checks: Check[]): Finding[] {
  return CHECK_GROUPS.flatMap(({ state, text, includes }) => {
    const names = checks.filter(includes).map(({ name }) => name);
    return names.length > 0 ? { state, text: `${text}: ${listNames(names)}` } : [];
  });
}

function describeCi(jobs: CiResult[]): Finding[] {
  const red = jobs.filter(({ state }) => state === "failed" || state === "action-required").map(({ name }) => name);
  if (red.length > 0) return [{ state: "bad", text: `CI failed: ${listNames(red)}` }];
  if (jobs.some(({ state }) => state === "pending")) return [{ state: "neutral", text: "CI is running" }];
  return jobs.length > 0 ? [{ state: "good", text: "CI passed" }] : [];
}

function describeProof(proof: TestProof | undefined): Finding[] {
  const findings = proof?.verdict ? [PROOFS[proof.verdict]] : [];
  if (proof?.deleted.length) findings.push({ state: "doubtful", text: `Tests deleted: ${listNames(proof.deleted)}` });
  if (proof?.skipped.length) findings.push({ state: "doubtful", text: `Tests skipped: ${listNames(proof.skipped)}` });
  return findings;
}

function describeOpinion(opinion: Handoff["opinion"]): Finding[] {
  if (!opinion) return [];
  const subject = `Second opinion (${opinion.lane})`;
  if (asksForChanges(opinion)) return [{ state: "doubtful", text: `${subject} asks for changes` }];
  if (opinion.verdict === "approve") return [{ state: "good", text: `${subject} approves` }];
  return [{ state: "neutral", text: `${subject} gave no verdict` }];
}

function listNames(all: string[]): string {
  const names = [...new Set(all)];
  const hidden = names.length - MOST_NAMES;
  return names.slice(0, MOST_NAMES).join(", ") + (hidden > 0 ? ` and ${hidden} more` : "");
}
