import { createHash } from "node:crypto";
import { z } from "zod";
import { grantsFor, type OperatorConfig } from "../../config/operator.ts";
import { spendSchema } from "./usage.ts";

/** What the operator's file allowed a card when its latest run started. */
export const termsSchema = z.object({
  budget: spendSchema,
  /** A digest of its repository's grants. */
  grants: z.string(),
});

export type Terms = z.infer<typeof termsSchema>;

export function readTerms(config: OperatorConfig, repository: string): Terms {
  const { spares, ...grants } = grantsFor(config, repository);
  const digest = createHash("sha256").update(JSON.stringify(grants)).digest("hex").slice(0, 16);
  return { budget: config.budgets.card, grants: digest };
}
