import { decide } from "../../src/board/decide.ts";
import { recordWrite } from "../../src/board/mirror/record.ts";
import { newCard } from "../../src/board/model/card.ts";
import { wholeSecond } from "../../src/board/model/facts.ts";
import { createBareResult } from "../../src/board/model/job.ts";
import { planNextSteps } from "../../src/board/run/plan.ts";
import { startRun } from "../../src/board/run/start.ts";
import { operatorSchema } from "../../src/config/operator.ts";
import { DEFAULT_REPOSITORY_CONFIG } from "../../src/config/repository.ts";

const ID = { repositoryId: 7, issue: 1 };
const URL = "https://github.example/acme/shop";
const SELF = { login: "laneway[bot]", kind: "self" };
const BASE = "b".repeat(40);

const config = {
  ...operatorSchema.parse({
    lanes: { coder: { agent: "command", command: ["true"] } },
    budgets: { card: { runs: 1000 } },
  }),
  dataDir: "/data",
  sweepEvery: 60_000,
  logRetention: 7 * 24 * 60 * 60_000,
};

const repository = {
  id: ID.repositoryId,
  installationId: 1,
  fullName: "acme/shop",
  cloneUrl: `${URL}.git`,
  installed: true,
  config: { ...DEFAULT_REPOSITORY_CONFIG, defaultLane: "coder" },
  configText: null,
  validConfigText: null,
  configProblem: null,
  projectSince: 0,
};

function person(login) {
  return { login, kind: "person" };
}

/** One issue, with just enough of GitHub, the store and the driver around `decide` to play a history in memory. */
export class World {
  now = Date.UTC(2026, 0, 1);
  card = newCard(ID, this.now);
  run = null;
  config = config;
  /** What its lanes report. */
  report = {};
  pulls = [];
  outbox = [];
  /** Every run that was started, and every write that was made. */
  started = [];
  written = [];
  #sent = new Set();
  #serial = 100;
  issue = {
    nodeId: "issue",
    id: 1,
    number: 1,
    url: `${URL}/issues/1`,
    title: "Add a greeting",
    body: "Say hello.",
    author: person("maintainer"),
    createdAt: this.now,
    updatedAt: this.now,
    state: "open",
    labels: [],
    timeline: [],
    revisions: [],
    linkedPullRequests: [],
  };

  get openPull() {
    return this.pulls.find(({ state }) => state === "open");
  }

  get columnLabels() {
    return this.issue.labels.filter((label) => label.startsWith("board:") || label === "review-required");
  }

  // What people do

  label(label, by = person("maintainer"), subject = this.issue) {
    if (subject.labels.includes(label)) return;
    subject.labels.push(label);
    if (subject === this.issue) this.#happen({ type: "labeled", label, actor: by });
  }

  unlabel(label, by = person("maintainer"), subject = this.issue) {
    if (!subject.labels.includes(label)) return;
    subject.labels = subject.labels.filter((each) => each !== label);
    if (subject === this.issue) this.#happen({ type: "unlabeled", label, actor: by });
  }

  say(body, author = person("maintainer")) {
    const post = { id: ++this.#serial, url: URL, author, editor: null, body, originalBody: body, minimized: false };
    this.#happen({ type: "comment", ...post });
    return post.id;
  }

  setState(state, actor = person("maintainer")) {
    if ((state === "open") === (this.issue.state === "open")) return;
    this.issue.state = state;
    this.#happen({ type: state === "open" ? "reopened" : "closed", actor });
  }

  endPull(state) {
    const mergeCommit = state === "merged" ? this.#sha() : null;
    const ending = { state, mergeCommit, endedBy: person("maintainer"), endedAt: wholeSecond(this.now) };
    if (this.openPull) Object.assign(this.openPull, ending);
  }

  // What Laneway does

  facts() {
    const pullRequest = this.pulls.find(({ number }) => number === this.card.pullRequest?.number) ?? null;
    const snapshot = {
      ...structuredClone({ issue: this.issue, pullRequest }),
      readAt: this.now,
      defaultBranch: "main",
      pullRequestTemplate: null,
      writers: { maintainer: true, reader: false },
      relatives: [],
      project: null,
    };
    return { card: this.card, repository, snapshot, run: this.run, related: {}, refusalsToday: 0, problems: [] };
  }

  decision(errors) {
    return decide(this.facts(), this.config, this.now, errors);
  }

  /** Reads, decides and stores. */
  reconcile() {
    const { card, run, effects } = this.decision();
    this.card = card;
    this.run = run?.endedAt === null ? run : null;
    const unsent = this.outbox.filter(({ mirrors }) => !mirrors);
    const isNew = ({ key, mirrors }) => mirrors || !(this.#sent.has(key) || unsent.some((each) => each.key === key));
    this.outbox = [...unsent, ...effects.filter(isNew)];
  }

  /** Sends the next write, as the sender does: after a read, and before another decision. */
  send() {
    this.reconcile();
    const effect = this.outbox.shift();
    if (!effect) return;
    const { snapshot } = this.facts();
    const receipt = this.#write(effect.write);
    this.written.push(effect.write);
    this.#sent.add(effect.key);
    this.card = recordWrite(this.card, snapshot, effect.write, { how: "written", receipt }, this.now);
    this.reconcile();
  }

  settle() {
    this.reconcile();
    for (let writes = 0; this.outbox.length > 0; writes++) {
      if (writes > 200) throw new Error(`The card keeps writing: ${JSON.stringify(this.outbox)}`);
      this.send();
    }
  }

  admit() {
    this.reconcile();
    const admitted = { runId: `run${++this.#serial}`, lanes: this.card.queue?.lanes, earlierRuns: [] };
    const started = this.run === null && startRun(this.facts(), admitted, this.config, this.now);
    if (!started) return;
    Object.assign(this, started);
    this.started.push(started.run);
  }

  /** Takes the live run through its real plan, with this ending for its lane. */
  finish(ending) {
    this.reconcile();
    const { run } = this;
    while (run && !run.conclusion) {
      const next = planNextSteps(run);
      if ("conclusion" in next) run.conclusion = next.conclusion;
      for (const step of next.steps ?? []) {
        if (!run.steps.includes(step)) run.steps.push(step);
        Object.assign(step, { startedAt: this.now, result: this.#perform(step, ending) });
      }
    }
    this.reconcile();
  }

  backUp() {
    return structuredClone({ card: this.card, run: this.run });
  }

  restore({ card, run } = { card: newCard(ID, this.now), run: null }) {
    Object.assign(this, structuredClone({ card, run }), { outbox: [] });
    this.#sent.clear();
  }

  #perform({ kind, input }, ending) {
    const { stop, inputs } = this.run;
    const tip = inputs.card.headSha;
    const work = { parent: tip ?? BASE, checkpoint: null, merged: null, conflicted: [] };
    const results = {
      fetch: () => ({ kind: "ready", baseSha: BASE, forkSha: BASE, tip, work, images: [], ciOutputs: [] }),
      job: () => ({ ...createBareResult(stop ? "stopped" : ending), checkpoint: this.#sha(), report: this.report }),
      commit: () => ({ kind: "commit", commit: this.#sha() }),
      diff: () => [{ path: "hello.txt", added: 1, removed: 0, change: "added" }],
      patch: () => "",
      overlaps: () => ({ tried: [], conflicting: [] }),
      push: () => ({ kind: stop?.branchClosed ? "withheld" : "pushed" }),
      "pull-request": () => ({ kind: "open", number: input.number ?? this.#openPull(), draft: false }),
    };
    return results[kind]();
  }

  #openPull() {
    const number = ++this.#serial;
    const lists = { labels: [], labelEvents: [], comments: [], reviews: [], threads: [], ci: [], baseCi: [] };
    const ending = { endedBy: null, endedAt: null, mergeCommit: null };
    const head = { headSha: this.#sha(), baseSha: BASE, conflicting: false, draft: false };
    this.pulls.push({ nodeId: "pull", number, url: URL, state: "open", updatedAt: 0, ...lists, ...ending, ...head });
    return number;
  }

  #write(write) {
    const subject = this.pulls.find(({ number }) => number === write.number) ?? this.issue;
    const isTarget = (event) => event.type === "comment" && event.id === write.commentId;
    if (write.type === "comment") return { id: this.say(write.body, SELF) };
    if (write.type === "add-label") this.label(write.label, SELF, subject);
    if (write.type === "remove-label") this.unlabel(write.label, SELF, subject);
    if (write.type === "close-issue") this.setState("completed", SELF);
    if (write.type === "edit-comment")
      Object.assign(this.issue.timeline.find(isTarget), { body: write.body, editor: SELF });
    if (write.type === "delete-comment") this.issue.timeline = this.issue.timeline.filter((event) => !isTarget(event));
    return {};
  }

  #happen(event) {
    this.issue.updatedAt = wholeSecond(this.now);
    this.issue.timeline.push({ key: `event${++this.#serial}`, at: this.issue.updatedAt, ...event });
  }

  #sha() {
    return String(++this.#serial).padStart(40, "0");
  }
}
