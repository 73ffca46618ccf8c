import { html } from "hono/html";
import type { Content, Html, Tone } from "./parts.ts";

// Sizes are SVG attributes, because the content security policy allows no inline style.

export interface Segment {
  label: string;
  tone: Tone;
  value: number;
}

export interface Series {
  label: string;
  segments: Segment[];
}

/** A gauge turns red from this share of its limit. */
const NEARLY_FULL = 0.9;
/** More labels than this under a chart would collide on a phone. */
const MOST_AXIS_LABELS = 7;

function totalOf(segments: Segment[]): number {
  return segments.reduce((sum, segment) => sum + segment.value, 0);
}

export function bar(segments: Segment[], scale: number): Html {
  const shapes = stack(segments, scale).map(
    ({ tone, start, size }) => html`<rect class="tone-${tone}" x="${start}%" width="${size}%" height="100%"/>`,
  );
  return html`<svg class="bar" role="img"><title>${describe(segments)}</title>${shapes}</svg>`;
}

export function gauge(label: string, used: number, limit: number, format: (value: number) => string): Html {
  const tone = used >= limit * NEARLY_FULL ? "blocked" : "running";
  return html`<div class="gauge"><p>${label} <span><b>${format(used)}</b> of ${format(limit)}</span></p>
    ${bar([{ label, tone, value: Math.min(used, limit) }], limit)}</div>`;
}

export function barChart(rows: (Series & { figure: Content })[]): Html {
  const scale = Math.max(...rows.map((row) => totalOf(row.segments)));
  const bars = rows.map(
    (row) => html`<li><span>${row.label}</span>${bar(row.segments, scale)}<b>${row.figure}</b></li>`,
  );
  return html`<ul class="bar-chart">${bars}</ul>`;
}

export function columnChart(series: Series[]): Html {
  const scale = Math.max(1, ...series.map((each) => totalOf(each.segments)));
  const labelEvery = Math.ceil(series.length / MOST_AXIS_LABELS);
  const columns = series.map(({ label, segments }, index) => {
    const shapes = stack(segments, scale).map(
      ({ tone, start, size }) =>
        html`<rect class="tone-${tone}" y="${100 - start - size}%" width="100%" height="${size}%"/>`,
    );
    const labelled = (series.length - 1 - index) % labelEvery === 0;
    return html`<li><svg role="img"><title>${label}: ${describe(segments)}</title>${shapes}</svg>
      <span aria-hidden="true">${labelled && label}</span></li>`;
  });
  return html`<div class="column-chart"><p aria-hidden="true"><span>${scale}</span><span>0</span></p><ol>${columns}</ol></div>`;
}

export function legend(entries: Omit<Segment, "value">[]): Html {
  return html`<ul class="legend">${entries.map((entry) => html`<li class="tone-${entry.tone}">${entry.label}</li>`)}</ul>`;
}

/** Each segment's place, as percentages of the scale. */
function stack(segments: Segment[], scale: number): { tone: Tone; start: number; size: number }[] {
  return segments
    .filter((segment) => segment.value > 0)
    .map(({ tone, value }, index, shown) => ({
      tone,
      start: (100 * totalOf(shown.slice(0, index))) / scale,
      size: (100 * value) / scale,
    }));
}

function describe(segments: Segment[]): string {
  return segments.map(({ label, value }) => `${label} ${Number(value.toFixed(2))}`).join(", ");
}
