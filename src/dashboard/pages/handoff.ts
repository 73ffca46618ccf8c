import { html } from "hono/html";
import { handoff as words } from "../../board/messages/en/handoff.ts";
import type { Check, Flag, Opinion, RaceResult, TestProof } from "../../board/model/handoff.ts";
import { isOpinion, type Report } from "../../board/model/report.ts";
import type { Conclusion, Run } from "../../board/model/run.ts";
import { formatNumber, formatSeconds, UNKNOWN } from "../../reports/figures.ts";
import { stripControls } from "../../reports/text.ts";
import { changedFileList, workspaceFileList } from "./files.ts";
import {
  badge,
  type Content,
  empty,
  facts,
  type Html,
  laneChip,
  lineCounts,
  outcomeBadge,
  type Tone,
  table,
} from "./parts.ts";

const CHECK_TONES: Record<Check["status"], Tone> = {
  passed: "done",
  failed: "blocked",
  "timed-out": "blocked",
  skipped: "backlog",
};

const PROOFS: Record<NonNullable<TestProof["verdict"]>, string> = {
  proves: "The new tests fail without the change and pass with it",
  "passes-without": "The new tests pass without the change too",
  unknown: "Could not tell",
};

const FLAGS: Record<Flag["kind"], string> = {
  "protected-paths": "protected files changed",
  "mass-deletion": "files deleted",
  oversized: "lines, which is over the limit",
  "untouched-conflict": "conflicting files left as git merged them",
};

export function handoffView({ conclusion }: Run): Html {
  if (!conclusion) return empty("The handoff appears when the run ends.");
  const { handoff } = conclusion;
  return html`<div class="handoff">
    ${part("Measured by Laneway", [measured(conclusion), changedFileList(handoff), workspaceFileList(handoff), outputsOf(conclusion)])}
    ${handoff.race && part("The race", raceOf(handoff.race))}
    ${part("The agent's own words, unchecked", agentWords(handoff.agent))}
    ${handoff.opinion && part(`The opinion of ${handoff.opinion.lane}, unchecked`, opinionOf(handoff.opinion))}
  </div>`;
}

function part(title: string, body: Content): Html {
  return html`<section><h2>${title}</h2>${body}</section>`;
}

function measured({ handoff, detail }: Conclusion): Html {
  const { totals, testProof, checks, flags, overlaps = [], failedOverFrom = [], leftOut = [] } = handoff;
  return facts([
    ["Why it ended", detail || null],
    ["Checks", checks.length === 0 ? "None ran" : checks.map(checkBadge)],
    ["Test proof", testProof?.verdict ? PROOFS[testProof.verdict] : null],
    ["Tests deleted", testProof?.deleted.join(", ") || null],
    ["Tests skipped", testProof?.skipped.join(", ") || null],
    ["Look closely", flags.length > 0 && flags.map((flag) => badge("waiting", `${flag.count} ${FLAGS[flag.kind]}`))],
    ["Not committed", bullets(leftOut.map(({ path, cause }) => `${path} (${words.leftOutCauses[cause]})`))],
    ["Conflicts with", overlaps.map((pullRequest) => `#${pullRequest}`).join(", ") || null],
    ["Failed over from", failedOverFrom.length > 0 && failedOverFrom.map(laneChip)],
    [
      "Change",
      totals.files > 0 && html`${lineCounts(totals)} in ${totals.files} ${totals.files === 1 ? "file" : "files"}`,
    ],
  ]);
}

function checkBadge({ name, status, seconds, failsOnBase }: Check): Html {
  const note = failsOnBase ? ", as on the base" : "";
  return badge(CHECK_TONES[status], `${name} ${status}${note} · ${formatSeconds(seconds)}`);
}

function outputsOf({ checkOutputs, logTail, handoff }: Conclusion): Content {
  const outputs = [
    ...checkOutputs.map(({ name, output }) => [`Output of ${name}`, output]),
    [words.proofFailure, handoff.testProof?.failure],
    [words.logTail, logTail],
  ];
  return outputs.map(
    ([title, text]) =>
      !!text && html`<details><summary>${title}</summary><pre tabindex="0">${stripControls(text)}</pre></details>`,
  );
}

function raceOf(candidates: RaceResult[]): Html {
  const rows = candidates.map(({ lane, picked, outcome, checks, testProof, lines }) => [
    html`${laneChip(lane)} ${picked && badge("review", "Picked")}`,
    outcomeBadge(outcome),
    checks,
    testProof ?? UNKNOWN,
    formatNumber(lines),
  ]);
  return table("Candidates", ["Lane", "Outcome", "Checks", "Test proof", "Lines"], rows);
}

function agentWords(report: Report): Html {
  return html`<p class="words">${report.summary || "It left no summary."}</p>
    ${facts([
      ["Title", report.title ?? null],
      ["Description", report.description ? html`<p class="words">${report.description}</p>` : null],
      ["Question", report.question ?? null],
      ["Decisions", bullets(report.decisions)],
      ["Risks", bullets(report.risks)],
      ["Tests it ran", bullets(report.testsRun)],
      ["Answers", bullets(report.answers?.map(({ point, answer }) => `Point ${point}: ${answer}`))],
      ["Sub-tasks", bullets(report.subtasks?.map((subtask) => subtask.title))],
    ])}`;
}

function opinionOf(opinion: Opinion): Html {
  if (!isOpinion(opinion)) return html`<p>It could not give one. The timeline says why.</p>`;
  const { summary, verdict, findings, criteria } = opinion;
  return html`<p class="words">${summary}</p>
    ${facts([
      ["Verdict", verdict ?? null],
      ["Criteria", bullets(criteria?.map(({ criterion, met }) => `${describeMet(met)}: ${criterion}`))],
      ["Findings", bullets(findings?.map(({ path, body }) => (path ? `${path}: ${body}` : body)))],
    ])}`;
}

function describeMet(met: boolean | undefined): string {
  if (met === undefined) return "Not assessed";
  return met ? "Met" : "Not met";
}

function bullets(items: string[] = []): Content {
  return items.length > 0 && html`<ul class="bullets">${items.map((item) => html`<li>${item}</li>`)}</ul>`;
}
