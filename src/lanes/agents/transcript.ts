import type { Conversation, Progress } from "../../board/model/job.ts";
import { clock } from "../../clock.ts";
import { appendToTail, keepTail, lastLine } from "../process/lines.ts";
import type { OutputStream } from "../process/wrapper.ts";
import type { Agent, AgentObservation, ModelError } from "./agent.ts";
import { UsageCounter } from "./usage.ts";

/** The most that is kept of a plain program's answer, of its errors, and of one tool's output in the log. */
const EXCERPT_LENGTH = 2000;
const LONGEST_MESSAGE = 20_000;
const LONGEST_LINE = 200;
const LONGEST_CHECKLIST = 50;

/** Writes lines to the log, and returns them without colours or secrets. */
export type LogWriter = (lines: string) => string;

/** What an agent has said and spent so far. It stays small however much the agent prints. */
export class Transcript {
  activeAt = clock.now();
  /** The agent's last message, or the end of a plain program's standard output. */
  message = "";
  /** The end of standard error. */
  stderr = "";
  /** The model's latest refusal, until the agent gets further. */
  error: ModelError | null = null;
  retryAt: number | null = null;
  /** What the agent stopped to ask a person. */
  question: string | null = null;
  /** What the final event said; null without one. */
  succeeded: boolean | null = null;
  /** False until the model has answered once. */
  hasWorked = false;
  /** The model has at least begun an answer, so the conversation holds the task. */
  wasAnswered = false;
  #activity = "";
  #checklist: Progress["checklist"] = [];
  #fragments = "";
  #conversation: string | null = null;
  readonly #counter: UsageCounter;

  constructor(
    private readonly agent: Agent,
    resumed: Conversation | null,
    private readonly show: LogWriter,
  ) {
    this.#counter = new UsageCounter(resumed);
  }

  get progress(): Progress {
    return {
      activity: this.#activity,
      activeAt: this.activeAt,
      checklist: this.#checklist,
      usage: this.#counter.usage,
    };
  }

  get conversation(): Conversation | null {
    return this.#conversation === null ? null : { id: this.#conversation, reported: this.#counter.reported };
  }

  read(stream: OutputStream, lines: string): void {
    this.activeAt = clock.now();
    if (lines === "") return;
    const { observe } = this.agent;
    if (stream === "stderr" || observe === null) this.#readText(stream, lines);
    else this.#readEvents(observe, lines);
  }

  #readEvents(observe: (event: unknown) => AgentObservation, lines: string): void {
    for (const line of lines.split("\n").filter((candidate) => candidate.trim() !== "")) {
      const event = parseEvent(line);
      if (event === undefined) this.#readText("stderr", `${line}\n`);
      else this.#apply(observe(event));
    }
  }

  #readText(stream: OutputStream, lines: string): void {
    const shown = this.show(lines);
    if (stream === "stderr") this.stderr = appendToTail(this.stderr, shown, EXCERPT_LENGTH);
    else this.message = appendToTail(this.message, shown, EXCERPT_LENGTH);
    if (this.agent.observe === null) this.#activity = firstLine(lastLine(shown)) || this.#activity;
  }

  #apply(seen: AgentObservation): void {
    this.#counter.count(seen);
    this.#conversation = seen.conversation ?? this.#conversation;
    this.succeeded = seen.succeeded ?? this.succeeded;
    this.retryAt = seen.retryAt ?? this.retryAt;

    if (seen.fragment !== undefined) this.#fragments = appendToTail(this.#fragments, seen.fragment, LONGEST_MESSAGE);
    else this.#say(seen.message ?? this.#fragments);
    if (seen.activity) this.#activity = firstLine(this.show(`${seen.activity}\n`));
    if (seen.output?.trim()) this.show(`${keepTail(seen.output.trimEnd(), EXCERPT_LENGTH)}\n`);
    if (seen.checklist) this.#plan(seen.checklist);
    if (seen.question) this.question = this.show(`${seen.question}\n`).slice(0, LONGEST_MESSAGE).trim();

    if (seen.message || seen.fragment || seen.activity || seen.checklist) {
      this.hasWorked = true;
      this.error = null;
    }
    this.wasAnswered ||= this.hasWorked || seen.isAnswering === true;
    if (seen.error)
      this.error = { ...seen.error, text: keepTail(this.show(`${seen.error.text}\n`).trim(), EXCERPT_LENGTH) };
  }

  #say(message: string): void {
    this.#fragments = "";
    if (message.trim() === "") return;
    this.message = this.show(`${message}\n`).slice(0, LONGEST_MESSAGE);
    this.#activity = firstLine(this.message);
  }

  #plan(checklist: Progress["checklist"]): void {
    this.#checklist = checklist.slice(0, LONGEST_CHECKLIST).map(({ text, done }) => {
      const box = done ? "[x] " : "[ ] ";
      return { text: firstLine(this.show(`${box}${text}\n`).slice(box.length)), done };
    });
  }
}

function parseEvent(line: string): unknown {
  if (!line.startsWith("{")) return undefined;
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function firstLine(text: string): string {
  return text.trimStart().slice(0, LONGEST_LINE).split("\n", 1)[0] ?? "";
}
