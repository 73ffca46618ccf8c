import { because, type Reason } from "../messages/reason.ts";
import type { Card } from "../model/card.ts";

/** A person took over. Once there is a branch on GitHub, this says how to check it out. */
export function takenBy(login: string, { branch, headSha }: Card): Reason {
  const checkout = branch !== null && headSha !== null ? `git fetch origin\ngit switch ${branch}` : null;
  return because("taken", { by: login, checkout });
}
