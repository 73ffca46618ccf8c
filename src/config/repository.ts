import { z } from "zod";
import { laneReference } from "./lane.ts";
import { schedulesSchema } from "./schedule.ts";
import { count, duration, shellCommand, text } from "./units.ts";

export const REPOSITORY_CONFIG_PATH = ".github/laneway.yml";

/** GitHub refuses a longer label. */
const MAX_LABEL_LENGTH = 50;

/** The number may be followed by the view that the browser was showing. */
const PROJECT_URL = /^https?:\/\/[^/\s]+\/(orgs|users)\/[\w-]+\/projects\/\d+([/?#]\S*)?$/;

/** The files that say what to install, for the common package managers. */
const MANIFESTS = [
  "{package.json,package-lock.json,npm-shrinkwrap.json,.npmrc}",
  "{pnpm-lock.yaml,pnpm-workspace.yaml,yarn.lock,.yarnrc.yml,bun.lock,bun.lockb}",
  "{pyproject.toml,uv.lock,poetry.lock,Pipfile,Pipfile.lock,requirements*.txt,setup.py,setup.cfg}",
  "{Cargo.toml,Cargo.lock,go.mod,go.sum,go.work}",
  "{Gemfile,Gemfile.lock,composer.json,composer.lock,mix.exs,mix.lock}",
  "{pom.xml,*.gradle,*.gradle.kts,*.csproj,packages.lock.json}",
  "{.nvmrc,.node-version,.python-version,.tool-versions,rust-toolchain.toml}",
];

const SWITCH = /^(true|false|yes|no|on|off)$/i;
const NOT_A_SWITCH =
  "This takes a list, not true or false. List the labels of the issues that get a plan first, like [size:large].";

const list = z.array(text);
const label = text.max(MAX_LABEL_LENGTH);

const checkSchema = z.preprocess(
  (value) => (typeof value === "string" ? { run: value } : value),
  z
    .strictObject({
      run: shellCommand.describe("The shell command. It passes by exiting 0."),
      timeout: duration.prefault("15m").describe("How long it may take."),
      paths: list.optional().describe("It runs only when a changed file matches one of these patterns."),
    })
    .meta({ type: ["string", "object"] }),
);

const routeSchema = z.strictObject({
  labels: list.min(1).describe("The labels that make an issue match this route."),
  lane: laneReference.describe("The lane that takes it."),
});

const labelsSchema = z.strictObject({
  backlog: label.default("board:backlog").describe("On the board, not approved to run."),
  waiting: label.default("board:waiting").describe("Approved, but an issue that it depends on is not done."),
  ready: label.default("board:ready").describe("Queued for its lane."),
  running: label.default("board:running").describe("A run is in progress."),
  review: label.default("review-required").describe("The result is ready for a person to review."),
  blocked: label.default("board:blocked").describe("Needs a person."),
  done: label.default("board:done").describe("Merged or accepted."),
  lanePrefix: z
    .string()
    .min(1)
    .max(MAX_LABEL_LENGTH)
    .default("lane:")
    .describe("The text before the lane's name in a lane's label."),
});

const columnsSchema = z.strictObject({
  backlog: text.default("Backlog").describe("The project's name for Backlog."),
  waiting: text.default("Waiting").describe("The project's name for Waiting."),
  ready: text.default("Ready").describe("The project's name for Ready."),
  running: text.default("Running").describe("The project's name for Running."),
  review: text.default("Review required").describe("The project's name for Review required."),
  blocked: text.default("Blocked").describe("The project's name for Blocked."),
  done: text.default("Done").describe("The project's name for Done."),
});

export const repositorySchema = z.strictObject({
  language: z
    .enum(["en", "zh-CN"])
    .default("en")
    .describe("The language that Laneway posts in, and asks agents to write in."),
  defaultLane: laneReference.optional().describe("The lane for a card that names none and matches no route."),
  routes: z.array(routeSchema).default([]).describe("Chooses a lane from an issue's labels. The first match wins."),
  priorities: list
    .default(["priority:critical", "priority:high", "priority:medium", "*", "priority:low"])
    .describe("Priority labels, highest first. `*` stands for cards with none of them."),
  reviewLimit: count.optional().describe("No new card starts while this many cards await review."),
  planFirst: z
    .array(text, { error: ({ input }) => (SWITCH.test(String(input)) ? NOT_A_SWITCH : undefined) })
    .default([])
    .describe("An issue with one of these labels gets a plan, and waits for `/lane run`."),
  autoSplit: z.boolean().default(false).describe("Creates a plan's sub-issues without waiting for `/lane run`."),
  stack: z.boolean().default(false).describe("Starts a card on the branch of a blocker that is still in review."),
  schedules: schedulesSchema.describe("Issues that Laneway opens and starts at set times, by name."),

  prepare: shellCommand.optional().describe("The shell command that installs dependencies. Cards share its result."),
  prepareInputs: list
    .default([...MANIFESTS.map((name) => `**/${name}`), "**/requirements/*.txt", "patches/*.patch"])
    .describe("The patterns of the files that the install reads. When one changes, the install runs again."),
  setup: shellCommand.optional().describe("The shell command that runs after `prepare` in each run, before the model."),
  setupTimeout: duration.prefault("15m").describe("The time limit for `prepare`, and separately for `setup`."),
  checks: z
    .record(z.string().min(1), checkSchema)
    .default({})
    .describe(
      "The checks that Laneway runs on a lane's work, by name. Each is a shell command, or has the keys below.",
    ),
  testProof: z.boolean().default(true).describe("Measures whether new tests fail without the change."),
  testCheck: text.default("test").describe("The check that runs the tests."),
  testPaths: list
    .default([
      "**/{test,tests,spec,specs,__tests__,testdata}/**",
      "**/*.{test,spec}.*",
      "**/*_{test,spec}.*",
      "**/test_*.py",
      "**/{test,tests}.*",
      "**/*{Test,Tests}.{java,kt,cs,swift,php}",
    ])
    .describe("The patterns of files that are tests."),
  reviewLane: laneReference.optional().describe("The lane that gives a second opinion before a person is asked."),
  protectedPaths: list
    .default([".github/**", "**/CODEOWNERS"])
    .describe("The handoff warns of a change to any file that matches these patterns."),
  maxDeletedFiles: count.default(20).describe("The handoff warns of a change that deletes more files than this."),
  maxChangedLines: count.default(1500).describe("The handoff warns of a change to more lines than this."),

  base: text.optional().describe("The branch that work starts from and merges into. By default, the default branch."),
  branch: text.default("laneway/{number}-{slug}").describe("The template for a card's branch. It needs `{number}`."),
  commitMessage: text.default("{change}").describe("The template for the commit's message."),
  title: text.default("{change}").describe("The template for the pull request's title."),
  signOff: z.boolean().default(false).describe("Adds a `Signed-off-by` line to each commit."),
  reviewers: list.default([]).describe("Who is asked to review: logins, and teams as `ORG/TEAM`."),
  reviewBots: list
    .default([])
    .describe("The bots whose comments on a pull request are passed to lanes. They cannot give orders."),
  closeOnMerge: z.boolean().default(true).describe("Closes the issue once a person has merged its pull request."),
  deleteBranches: z
    .boolean()
    .default(false)
    .describe("Deletes the branches that a card made when its workspace is deleted."),
  repairCi: z.boolean().default(true).describe("Starts a repair run when a GitHub Actions job fails."),
  repairChecks: list.default([]).describe("Other checks and statuses whose failure starts a repair run."),
  resolveConflicts: z.boolean().default(true).describe("Has the lane resolve conflicts with the base."),

  labels: labelsSchema.prefault({}).describe("The names of the board's labels."),
  project: z
    .string()
    .regex(PROJECT_URL, "Write the project's address, like https://github.com/orgs/acme/projects/1.")
    .optional()
    .describe("The address of the GitHub project that shows the board."),
  wholeBoard: z
    .boolean()
    .default(false)
    .describe("Lets a drag in the project start any issue, not only one with a Laneway label."),
  columns: columnsSchema.prefault({}).describe("The names of the project's Status options."),
});

export type RepositoryConfig = z.output<typeof repositorySchema>;
export type Language = RepositoryConfig["language"];

export const DEFAULT_REPOSITORY_CONFIG: RepositoryConfig = repositorySchema.parse({});
