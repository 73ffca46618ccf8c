import { clock } from "../../clock.ts";
import type { GitHubReply, SendRequest } from "./request.ts";

/** Whether GitHub answers at all. A refusal is an answer, and a server's error is not. */
export class Reachability {
  #answeredAt = clock.now();
  #isFailing = false;

  /** When GitHub last answered, if a request has failed since. */
  get unreachableSince(): number | null {
    return this.#isFailing ? this.#answeredAt : null;
  }

  watch(send: SendRequest): SendRequest {
    return async (route, params): Promise<GitHubReply> => {
      let isAnswered = false;
      try {
        const reply = await send(route, params);
        isAnswered = reply.status < 500;
        return reply;
      } finally {
        this.#isFailing = !isAnswered;
        if (isAnswered) this.#answeredAt = clock.now();
      }
    };
  }
}
