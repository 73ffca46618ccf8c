import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { git } from "./evidence.js";
import { unknownMoves } from "./project.js";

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
  /** A schedule opened it, and its run has nothing to change. */
  closesItself = false;
  /** Its files are then looked for on the base. */
  isBranchDeleted = false;
  /** Files that people pushed to its branch. */
  peoplesFiles = [];
  /** Calls of the lane that were on a worker which was then lost. */
  lostCalls = new Set();
  /** Those that were on a worker which was killed and started again at once. */
  killedCalls = new Set();
  /** The maintainer's drags, each with its `column` and its `fate`. */
  drags = [];
  /** The texts of the maintainer's steers. */
  steers = [];
  /** Where it is a person's own pull request: as they opened it, and the commits that they have pushed over. */
  opened = null;
  droppedCommits = [];

  constructor(site, repository, patience) {
    Object.assign(this, { site, repository, patience });
  }

  get name() {
    return `${this.repository.repo}#${this.number} (${this.story})`;
  }

  async open(story, body) {
    this.assume(story, (await this.call("POST", "/issues", { title: story, body })).number);
  }

  /** Stands for the issue that has this number, or will have. */
  assume(story, number) {
    Object.assign(this, { story, number });
    this.stem = join(this.site.journals, `${this.repository.repo.split("/")[1]}-${this.number}`);
  }

  /** A person does the issue themselves. From now on this is their pull request. */
  async openPullRequest() {
    const branch = `by-hand-${this.number}`;
    const { object } = await this.call("GET", "/git/ref/heads/main");
    await this.call("POST", "/git/refs", { ref: `refs/heads/${branch}`, sha: object.sha });
    await this.call("PUT", `/contents/${branch}`, { branch, message: "Begin by hand", content: btoa("begun\n") });
    const proposal = { title: "Mine", body: "My words.", head: branch, base: "main", draft: true };
    this.opened = await this.call("POST", "/pulls", proposal, "reader");
    this.assume(this.story, this.opened.number);
  }

  async pushByHand(branch) {
    const path = `card-${this.number}/by-hand`;
    await this.call("PUT", `/contents/${path}`, { branch, message: "Edit by hand", content: btoa("by hand\n") });
    this.peoplesFiles.push(path);
  }

  /** Rewords the last commit of the person's pull request and force-pushes, unless Laneway gets there first. */
  async amend() {
    const { ref } = this.opened.head;
    const folder = join(this.site.folder, `checkout-${this.repository.id}-${this.number}`);
    await this.site.clone(this.repository, folder, "--branch", ref);
    const [dropped] = await git(folder, "rev-parse", "HEAD");
    await git(
      folder,
      "-c",
      "user.name=author",
      "-c",
      "user.email=author@example.com",
      "commit",
      "--amend",
      "-m",
      "Reworded",
    );
    await git(folder, "push", "--force-with-lease").then(
      () => this.droppedCommits.push(dropped),
      (error) => {
        if (!/rejected/.test(error.stderr)) throw error;
      },
    );
  }

  /** Waits for the nth handoff, where no label follows it. */
  hasHandoff(nth) {
    return this.#untilShown(`make handoff ${nth}`, "/comments", async () => (await this.handoffs()).length >= nth);
  }

  call(...request) {
    return this.site.call(this.repository, ...request);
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

  async steer() {
    const text = `correction-${this.steers.length + 1}`;
    this.steers.push(text);
    await this.say(`/lane steer ${text}`);
  }

  /** Waits until a lane has been started with the latest steer. */
  isTold() {
    const text = this.steers.at(-1);
    return this.#until(`get ${text}`, () =>
      this.journal().some(({ event, detail }) => event === "told" && detail === text),
    );
  }

  /** As `gh pr merge --delete-branch` does, which closes the pull requests that are based on it. */
  deleteBranch(branch) {
    this.isBranchDeleted = true;
    return this.call("DELETE", `/git/refs/heads/${branch}`);
  }

  setLocked(isLocked) {
    this.site.github.world.setLocked(this.number, isLocked, { repo: this.repository.repo });
  }

  /** Waits until the item is in one of these columns. */
  shows(...columns) {
    return this.#until(`show in ${columns.join(" or ")}`, () => columns.includes(this.site.project.columnOf(this)));
  }

  /**
   * Waits until Laneway has no move of this item left to send, which could fall on top of a drag. In Blocked and in
   * Review required, an answer to a command is sent after any move.
   */
  async rests() {
    await this.shows(this.expected);
    const before = (await this.comments("note")).length;
    await this.say("/lane status");
    await this.#untilShown("answer", "/comments", async () => (await this.comments("note")).length > before);
  }

  /**
   * Drags the item, and waits for the label of `column` or of a `later` one. Where Laneway says that it cannot tell who
   * made the drag, or moves a running card's item before it has seen the drag, the person adds the label instead.
   */
  async drag(column, ...later) {
    const { project } = this.site;
    const from = project.columnOf(this) ?? "backlog";
    const isAtRest = from === (this.expected ?? "backlog");
    const drag = { column, fate: "lost" };
    this.drags.push(drag);
    project.drag(this, column);

    const hasNews = this.#watchWrites("");
    drag.fate = await this.#until(`follow the drag to ${column}`, async () => {
      const shown = project.columnOf(this);
      if (!isAtRest && shown !== column) return "written over";
      if (shown === from) return "put back";
      if (!hasNews()) return null;
      if ([column, ...later].map(labelOf).includes((await this.columns()).join())) return "obeyed";
      return unknownMoves(await this.comments("note")).includes(column) && "mover unknown";
    });
    if (drag.fate !== "obeyed") await this.label(labelOf(column));
  }

  running() {
    return this.#until("start its lane", () => this.journal().some(({ run }) => !this.earlierRuns.has(run)));
  }

  /** Waits until its pull request goes into this branch, and was last handed off with all that the branch had then. */
  async follows(branch, commit) {
    await this.#untilShown(`follow ${branch}`, "/comments", async () => {
      const { baseSha } = (await this.lastHandoff()) ?? {};
      return baseSha && (await this.call("GET", `/compare/${baseSha}...${commit}`)).ahead_by === 0;
    });
    await this.reaches("review");
    const { base } = await this.onPullRequest("GET", "");
    const files = (await this.onPullRequest("GET", "/files")).map(({ filename }) => filename);
    const others = files.filter((path) => !path.startsWith(`card-${this.number}/`));
    if (base.ref !== branch || others.length > 0) throw new Error(`goes into ${base.ref}, and shows [${others}] too`);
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
    const hasNews = this.#watchWrites(part);
    return this.#until(what, () => hasNews() && condition());
  }

  /** Gives a function that is true at its first call, and then whenever the App has written there since the last. */
  #watchWrites(part) {
    const { requests } = this.site.github;
    const prefix = `/repos/${this.repository.repo}/issues/${this.number}${part}`;
    let seen = null;
    return () => {
      const changed = seen === null || requests.slice(seen).some(({ write, path }) => write && path.startsWith(prefix));
      seen = requests.length;
      return changed;
    };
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
