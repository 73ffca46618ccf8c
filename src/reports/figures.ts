// Figures as people read them. Null is "unknown" everywhere, and is never shown as zero.

export const UNKNOWN = "–";

export const MINUTE_MS = 60_000;
export const HOUR_MS: number = 60 * MINUTE_MS;
export const DAY_MS: number = 24 * HOUR_MS;

export function formatSeconds(seconds: number | null): string {
  if (seconds === null) return UNKNOWN;
  const whole = Math.max(0, Math.round(seconds));
  const minutes = Math.floor(whole / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${whole}s`;
  if (hours === 0) return twoUnits(`${minutes}m`, whole % 60, "s");
  if (hours < 24) return twoUnits(`${hours}h`, minutes % 60, "m");
  return twoUnits(`${Math.floor(hours / 24)}d`, hours % 24, "h");
}

function twoUnits(major: string, minor: number, unit: string): string {
  return minor === 0 ? major : `${major} ${minor}${unit}`;
}

/** `5m ago` or `in 3d`. */
export function formatRelative(time: number, now: number): string {
  const distance = Math.abs(time - now);
  if (distance < MINUTE_MS) return time > now ? "in under a minute" : "just now";
  const [largestUnit] = formatSeconds(distance / 1000).split(" ");
  return time > now ? `in ${largestUnit}` : `${largestUnit} ago`;
}

/** `3h 5m`. It leaves out seconds, so that a list of waits does not change at every look. */
export function formatWait(since: number, now: number): string {
  const minutes = Math.floor((now - since) / MINUTE_MS);
  return minutes < 1 ? "under a minute" : formatSeconds(minutes * 60);
}

export function formatDay(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

export function formatMoment(time: number): string {
  return `${formatDay(time)} ${new Date(time).toISOString().slice(11, 16)} UTC`;
}

export function formatDollars(dollars: number | null): string {
  return dollars === null ? UNKNOWN : dollars.toLocaleString("en-US", { style: "currency", currency: "USD" });
}

export function formatNumber(value: number | null): string {
  if (value === null) return UNKNOWN;
  const notation = value >= 100_000 ? "compact" : "standard";
  return value.toLocaleString("en-US", { notation, maximumFractionDigits: 1 });
}

export function formatShare(share: number | null): string {
  return share === null ? UNKNOWN : `${Math.round(share * 100)}%`;
}

const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB"];

export function formatBytes(bytes: number): string {
  const power = Math.floor(Math.log10(Math.max(1, bytes)) / 3);
  return `${(bytes / 1000 ** power).toLocaleString("en-US", { maximumFractionDigits: 1 })} ${BYTE_UNITS[power]}`;
}
