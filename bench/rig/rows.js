export function percentile(samples, share) {
  const sorted = samples.toSorted((left, right) => left - right);
  return sorted[Math.max(0, Math.ceil(sorted.length * share) - 1)];
}

export function median(samples) {
  return percentile(samples, 0.5);
}

/** A figure beside its baseline. With neither bound on their ratio, it is only reported. */
export function compared(name, { value, baseline, unit, atMost, atLeast, samples }) {
  const ratio = value / baseline;
  const row = { name, value, baseline, unit, ratio, samples };
  if (atMost !== undefined) return { ...row, target: `at most ${atMost}×`, met: ratio <= atMost };
  if (atLeast !== undefined) return { ...row, target: `at least ${atLeast}×`, met: ratio >= atLeast };
  return row;
}

/** Compares the medians of two lists of times. */
export function timed(name, times, baselineTimes, atMost) {
  const samples = times.length;
  return compared(name, { value: median(times), baseline: median(baselineTimes), unit: "ms", atMost, samples });
}

export function counted(name, value, atMost) {
  return { name, value, target: `at most ${atMost}`, met: value <= atMost };
}

function figure(value, unit = "") {
  if (typeof value !== "number") return "";
  return `${Number.isInteger(value) || value >= 100 ? Math.round(value) : value.toPrecision(3)} ${unit}`.trim();
}

function cellsOf({ name, value, baseline, unit, ratio, target = "", met }) {
  const verdict = { true: "met", false: "MISS" }[met] ?? "";
  return [name, figure(value, unit), figure(baseline, unit), ratio?.toFixed(2) ?? "", target, verdict];
}

export function tableOf(rows) {
  const lines = [["Measure", "Laneway", "Baseline", "Ratio", "Target", ""], ...rows.map(cellsOf)];
  const padded = (cell, column) => cell.padEnd(Math.max(...lines.map((line) => line[column].length)));
  return lines.map((line) => line.map(padded).join("  ").trimEnd()).join("\n");
}
