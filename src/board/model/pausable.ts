/**
 * Long work whose result a decision needs. A decision cannot pause, so a caller that can does the work beforehand by
 * iterating over this, one small piece a turn.
 */
export class Pausable<Result> {
  readonly #begin: () => Generator<void, Result>;
  #work: Generator<void, Result>;
  #end: IteratorReturnResult<Result> | null = null;

  constructor(begin: () => Generator<void, Result>) {
    this.#begin = begin;
    this.#work = begin();
  }

  *[Symbol.iterator](): Iterator<void> {
    while (!this.#advance()) yield;
  }

  /** Does whatever is left. */
  finish(): Result {
    for (;;) {
      const end = this.#advance();
      if (end) return end.value;
    }
  }

  #advance(): IteratorReturnResult<Result> | null {
    if (this.#end) return this.#end;
    try {
      const turn = this.#work.next();
      if (turn.done) this.#end = turn;
      return this.#end;
    } catch (error) {
      // A generator that has thrown would seem to be done.
      this.#work = this.#begin();
      throw error;
    }
  }
}
