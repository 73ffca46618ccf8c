import { z } from "zod";
import { duration } from "./units.ts";

export const REPOSITORY_CONFIG_PATH = ".github/laneway.yml";

const list = z.array(z.string().min(1));

const checkSchema = z.preprocess(
  (value) => (typeof value === "string" ? { run: value } : value),
  z.strictObject({ run: z.string().min(1), timeout: duration.prefault("15m"), paths: list.optional() }),
);

export const repositorySchema = z.strictObject({
  language: z.enum(["en", "zh-CN"]).default("en"),
  defaultLane: z.string().optional(),
  routes: z.array(z.strictObject({ labels: list.min(1), lane: z.string() })).default([]),
  priorities: list.default(["priority:critical", "priority:high", "priority:medium", "*", "priority:low"]),
  reviewLimit: z.int().positive().optional(),
  autoSplit: z.boolean().default(false),

  setup: z.string().optional(),
  setupTimeout: duration.prefault("15m"),
  checks: z.record(z.string(), checkSchema).default({}),
  testProof: z.boolean().default(true),
  testCheck: z.string().default("test"),
  testPaths: list.default([
    "**/{test,tests,spec,specs,__tests__,testdata}/**",
    "**/*.{test,spec}.*",
    "**/*_{test,spec}.*",
    "**/test_*.py",
    "**/{test,tests}.*",
    "**/*{Test,Tests}.{java,kt,cs,swift,php}",
  ]),
  reviewLane: z.string().optional(),
  protectedPaths: list.default([".github/**", "**/CODEOWNERS"]),
  maxDeletedFiles: z.int().positive().default(20),
  maxChangedLines: z.int().positive().default(1500),

  base: z.string().optional(),
  branch: z.string().default("laneway/{number}-{slug}"),
  commitMessage: z.string().default("{title}"),
  title: z.string().default("{title}"),
  signOff: z.boolean().default(false),
  reviewers: list.default([]),
  closeOnMerge: z.boolean().default(true),
  repairCi: z.boolean().default(true),
  repairChecks: list.default([]),
  resolveConflicts: z.boolean().default(true),

  labels: z
    .strictObject({
      backlog: z.string().default("board:backlog"),
      waiting: z.string().default("board:waiting"),
      ready: z.string().default("board:ready"),
      running: z.string().default("board:running"),
      review: z.string().default("review-required"),
      blocked: z.string().default("board:blocked"),
      done: z.string().default("board:done"),
      lanePrefix: z.string().default("lane:"),
    })
    .prefault({}),
  project: z.string().optional(),
  wholeBoard: z.boolean().default(false),
  columns: z
    .strictObject({
      backlog: z.string().default("Backlog"),
      waiting: z.string().default("Waiting"),
      ready: z.string().default("Ready"),
      running: z.string().default("Running"),
      review: z.string().default("Review required"),
      blocked: z.string().default("Blocked"),
      done: z.string().default("Done"),
    })
    .prefault({}),
});

export type RepositoryConfig = z.output<typeof repositorySchema>;
export type Language = RepositoryConfig["language"];

export const DEFAULT_REPOSITORY_CONFIG: RepositoryConfig = repositorySchema.parse({});
