import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

const LOOK_EVERY_MS = 300;
const MOST_PATIENCE_MS = 10 * 60_000;
const LABELS = { review: "review-required" };

export function labelOf(column) {
  return LABELS[column] ?? `board:${column}`;
}

export function isColumnLabel(label) {
  return label.startsWith("board:") || label === LABELS.review;
}

/** An issue, with what people do to it and see of it. They use GitHub's API, and know nothing of Laneway's store. */
export class Card {
  /** How many runs people have asked for. */
  orders = 0;
  /** The column that people last waited for. Null is "not on the board". */
  expected = null;
  /** Its branch died under a run, whose files are then kept on disk and not pushed. */
  cutOff = false;
  /** Files that people pushed to its branch. */
  peoplesFiles = [];
  /** Calls of the lane that were on a worker which was then lost. */
  lostCalls = new Set();

  constructor(site, repository, patience) {
    Object.assign(this, { site, repository, patience });
  }

  get name() {
    return `${this.repository.repo}#${this.number} (${this.story})`;
  }

  async open(story) {
    this.story = story;
    this.number = (await this.call("POST", "/issues", { title: story })).number;
    this.stem = join(this.site.journals, `${this.repository.repo.split("/")[1]}-${this.number}`);
  }

  async call(method, path, body, by = "maintainer") {
    const { apiUrl, tokens } = this.site.github.info;
    const response = await fetch(`${apiUrl}/repos/${this.repository.repo}${path}`, {
      method,
      headers: { authorization: `token ${tokens[by]}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path} got ${response.status}: ${await response.text()}`);
    return response.json();
  }

  /** What the lane does from now on: how many files it writes, and how it ends. */
  plan(files, ending = "succeed") {
    writeFileSync(`${this.stem}.next`, `${files} ${ending}\n`);
    renameSync(`${this.stem}.next`, `${this.stem}.plan`);
  }

  /** The lane's notes, in the order in which they were written. */
  journal() {
    const text = existsSync(`${this.stem}.journal`) ? readFileSync(`${this.stem}.journal`, "utf8") : "";
    return [...text.matchAll(/^((\w+)-\d+) (\w+) ?(.*)\n/gm)].map(([, call, run, event, detail]) => ({
      call,
      run,
      event,
      detail,
    }));
  }

  label(...labels) {
    return this.call("POST", `/issues/${this.number}/labels`, { labels });
  }

  say(body, by) {
    return this.call("POST", `/issues/${this.number}/comments`, { body }, by);
  }

  issue() {
    return this.call("GET", `/issues/${this.number}`);
  }

  async columns() {
    return (await this.issue()).labels.map(({ name }) => name).filter(isColumnLabel);
  }

  async comments(marker) {
    const comments = await this.call("GET", `/issues/${this.number}/comments?per_page=100`);
    return comments.map(({ body }) => body).filter((body) => body.startsWith(`<!-- laneway:${marker} `));
  }

  async handoffs() {
    return (await this.comments("handoff")).map((body) => JSON.parse(/```json\n([\s\S]*?)\n```/.exec(body)[1]));
  }

  async lastHandoff() {
    return (await this.handoffs()).at(-1);
  }

  async onPullRequest(method, path, body) {
    return this.call(method, `/pulls/${(await this.lastHandoff()).pullRequest}${path}`, body);
  }

  /** Asks for a run. From now on `running` and `handsOff` wait for a new one. */
  async order(action) {
    this.orders += 1;
    this.earlierRuns = new Set(this.journal().map(({ run }) => run));
    await action();
  }

  running() {
    return this.#until("start its lane", () => this.journal().some(({ run }) => !this.earlierRuns.has(run)));
  }

  /** Waits for the ordered run's handoff and then for its column, which it gives. */
  async handsOff(...columns) {
    await this.#untilShown(`hand off for ${columns.join(" or ")}`, "/comments", async () => {
      const ran = this.journal().map(({ run }) => run);
      const latest = ran.findLast((run) => !this.earlierRuns.has(run));
      return latest && (await this.handoffs()).some(({ runId }) => runId === latest);
    });
    return this.reaches(...columns);
  }

  async reaches(...columns) {
    this.expected = await this.#untilShown(`reach ${columns.join(" or ")}`, "/labels", async () => {
      const shown = (await this.columns()).join();
      return columns.find((column) => labelOf(column) === shown);
    });
    return this.expected;
  }

  /** Looks again only once the App has written to this part of the issue, which keeps a long run cheap. */
  #untilShown(what, part, condition) {
    const { requests } = this.site.github;
    const prefix = `/repos/${this.repository.repo}/issues/${this.number}${part}`;
    let seen = null;
    return this.#until(what, () => {
      const changed = seen === null || requests.slice(seen).some(({ write, path }) => write && path.startsWith(prefix));
      seen = requests.length;
      return changed && condition();
    });
  }

  async #until(what, condition) {
    const since = Date.now();
    // People wait for as long as Laneway is visibly busy, so that a slow machine does not fail the run.
    const deadline = () => Math.min(this.site.quietSince(since) + this.patience, since + MOST_PATIENCE_MS);
    while (Date.now() < deadline()) {
      const value = await condition();
      if (value) return value;
      await delay(LOOK_EVERY_MS);
    }
    const [status = ""] = await this.comments("status");
    const says = status.replace(/^<!--.*\n/gm, "").replace(/\s+/g, " ");
    throw new Error(`did not ${what}. It has [${await this.columns()}] and says: ${says}`);
  }
}
