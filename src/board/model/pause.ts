import { z } from "zod";
import { LANE_TROUBLES, type LaneTrouble } from "./job.ts";

/** The `lane` of a pause that holds every lane. */
export const EVERY_LANE = "*";

const troubleSchema = z.object({
  cause: z.enum(LANE_TROUBLES),
  detail: z.string(),
  /** Null where only a person lifts it. */
  until: z.number().nullable(),
});

export const pauseSchema = troubleSchema.extend({
  lane: z.string(),
  cause: z.enum([...LANE_TROUBLES, "operator"]),
  since: z.number(),
  /** On the operator's pause: what would hold the lane without it. */
  trouble: troubleSchema.optional(),
});

export type Pause = z.infer<typeof pauseSchema>;

export function isActive({ until }: Pick<Pause, "until">, now: number): boolean {
  return until === null || until > now;
}

/** The pauses that hold now, without any trouble that has lapsed. */
export function listActive(pauses: Pause[], now: number): Pause[] {
  return pauses
    .filter((pause) => isActive(pause, now))
    .map(({ trouble, ...pause }) => (trouble && isActive(trouble, now) ? { ...pause, trouble } : pause));
}

/** The operator's pause takes the place of the lane's last one, and keeps its cause. */
export function pauseByOperator(lane: string, detail: string, last: Pause | undefined, now: number): Pause {
  const trouble = last && findTrouble(last);
  return {
    lane,
    cause: "operator",
    detail,
    since: now,
    until: null,
    ...(trouble && isActive(trouble, now) && { trouble }),
  };
}

function findTrouble({ cause, detail, until, trouble }: Pause): Pause["trouble"] {
  return cause === "operator" ? trouble : { cause, detail, until };
}

const LONGEST_GUESS_MS = 60 * 60_000;
const DETAIL_LIMIT = 500;

/** A rate limit lifts when the provider says; failing that, each pause is twice the last. Other trouble needs a person. */
export function planPause(
  trouble: { lane: string; cause: LaneTrouble; detail: string; retryAt: number | null },
  last: Pause | undefined,
  firstPauseMs: number,
  now: number,
): Pause {
  const { lane, cause, retryAt } = trouble;
  if (last?.cause === "operator")
    return { ...last, trouble: findTrouble(planPause(trouble, undefined, firstPauseMs, now)) };
  // Runs that were already under way meet the same trouble, which is no reason to pause for longer.
  if (last && isActive(last, now) && (last.until === null || cause === "rate-limited")) return last;
  const doubled = last?.until ? Math.min(2 * (last.until - last.since), LONGEST_GUESS_MS) : 0;
  const until = retryAt !== null && retryAt > now ? retryAt : now + Math.max(firstPauseMs, doubled);
  return {
    lane,
    cause,
    detail: trouble.detail.slice(0, DETAIL_LIMIT),
    since: now,
    until: cause === "rate-limited" ? until : null,
  };
}
