import { html } from "hono/html";
import type { Run } from "../../board/model/run.ts";
import { formatDollars, formatSeconds, UNKNOWN } from "../../reports/figures.ts";
import { plainLine } from "../../reports/text.ts";
import { findEnd, readTimeline, type TimelinePhase } from "../../reports/timeline.ts";
import { type Content, type Html, laneChip, type Tone } from "./parts.ts";

const TONES: Record<TimelinePhase["kind"], Tone> = {
  wait: "waiting",
  git: "backlog",
  setup: "backlog",
  agent: "running",
  review: "review",
  checks: "ready",
};

const STATUSES: Record<TimelinePhase["status"], string> = {
  running: "Under way",
  done: "Done",
  stopped: "Stopped",
  failed: "Failed",
};

/** In percent of the run, so that the shortest phase can still be seen. */
const NARROWEST_BAR = 0.8;

export function timelineOf(run: Run, now: number): Content {
  const phases = readTimeline(run, now);
  if (phases.length === 0) return null;
  const span = Math.max(1, findEnd(run, phases) - run.startedAt);
  const hasCosts = phases.some(({ dollars }) => dollars !== null);
  const rows = phases.map((phase) => {
    const { kind, title, lane, status, note, startedAt, seconds } = phase;
    const width = Math.max(NARROWEST_BAR, (100_000 * (seconds ?? 0)) / span);
    const start = Math.min(100 - width, (100 * (startedAt - run.startedAt)) / span);
    return html`<li class="${status} tone-${status === "failed" ? "blocked" : TONES[kind]}">
      <span class="mark" role="img" aria-label="${STATUSES[status]}"></span>
      <span><span class="name">${title}</span> ${lane !== null && laneChip(lane)} <small>${plainLine(note)}</small></span>
      <svg class="bar" aria-hidden="true"><rect x="${start.toFixed(1)}%" width="${width.toFixed(1)}%" height="100%" rx="3"/></svg>
      <span class="spent"><span>${seconds !== null && seconds < 0.5 ? "<1s" : formatSeconds(seconds)}</span>${hasCosts && costOf(phase)}</span></li>`;
  });
  return html`<ol class="timeline" aria-label="Timeline">${rows}</ol>`;
}

/** Only an agent's cost can be unknown. The other phases have none. */
function costOf({ kind, dollars }: TimelinePhase): Html {
  const none = kind === "agent" || kind === "review" ? UNKNOWN : "";
  return html`<span>${dollars === null ? none : formatDollars(dollars)}</span>`;
}
