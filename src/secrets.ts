/** Anything shorter turns up in ordinary text, and would block honest commits. */
const SHORTEST_SECRET = 8;
/** So do the stock passwords of a `.env` for development. */
const STOCK_PASSWORD = /^(?:postgres|password|changeme)$/i;
/** A line of a multi-line secret counts alone from this length, which leaves out braces and field names. */
const SHORTEST_LINE = 32;
const GITHUB_TOKEN = /(?:gh[pousr]_|github_pat_)\w{20,}(?:\.[\w-]{8,})*/g;
const PEM_ARMOUR = /^-----(?:BEGIN|END) [^-]+-----$/;
const REDACTED = "[redacted]";
/** GitHub's installation tokens last an hour. */
const TOKEN_KEPT_MS = 2 * 60 * 60_000;

/** The values that must never be shown or pushed. */
export class Secrets {
  /** Longest first, so that a secret which contains another is removed whole. */
  #known: string[] = [];
  /** When each minted token was last in use. */
  readonly #tokens = new Map<string, number>();

  add(value: string): void {
    const added = formsOf(value.trim()).filter((form) => !this.#known.includes(form));
    if (added.length > 0) this.#known = [...this.#known, ...added].sort((left, right) => right.length - left.length);
  }

  /** A token that GitHub minted. It is forgotten once it has long expired, and then still redacted by its form. */
  addToken(token: string): void {
    const now = performance.now();
    const isNew = !this.#tokens.has(token);
    this.#tokens.set(token, now);
    if (!isNew) return;
    const expired = new Set([...this.#tokens].flatMap(([each, usedAt]) => (now - usedAt > TOKEN_KEPT_MS ? each : [])));
    for (const each of expired) this.#tokens.delete(each);
    this.#known = this.#known.filter((secret) => !expired.has(secret));
    this.add(token);
  }

  values(): string[] {
    return [...this.#known];
  }

  redact(text: string): string {
    const withoutKnown = this.#known.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
    return withoutKnown.replace(GITHUB_TOKEN, REDACTED);
  }
}

/** A key is printed indented, escaped or a line at a time as often as it is printed whole. */
function formsOf(secret: string): string[] {
  if (secret.length < SHORTEST_SECRET || STOCK_PASSWORD.test(secret)) return [];
  const lines = secret.split(/\r?\n|\\n/).map((line) => line.trim());
  const telling = lines.filter((line) => line.length >= SHORTEST_LINE && !PEM_ARMOUR.test(line));
  return [...new Set([secret, JSON.stringify(secret).slice(1, -1), ...telling])];
}

/** The same plain JSON with every string in it redacted. */
export function redactAll<Value>(value: Value, secrets: Secrets): Value {
  return JSON.parse(JSON.stringify(value), (_key, item) => (typeof item === "string" ? secrets.redact(item) : item));
}
