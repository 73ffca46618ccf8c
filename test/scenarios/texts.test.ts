import { beforeAll, describe, expect, test } from "vitest";
import { nextSecond } from "../support/conversation.ts";
import { useStage } from "../support/stage.ts";

// All that a lane and a reviewer read, whole. After a change of wording, update it with `vitest run FILE --update` and read the diff.
// The lane says the same in both languages, so in the Chinese texts whatever is English is the agent's.

const stage = useStage();

const FILES = {
  ".github/pull_request_template.md":
    "## Why\n<!-- What was wrong? -->\n\n## Checklist\n- [ ] Tests\n- [ ] Tried by hand\n",
  "cart.sh": "total() { echo $1; }\n",
  "test/run.sh": '. ./cart.sh\nfor file in test/*.test.sh; do [ ! -e "$file" ] || . "$file"; done\n',
};

const FEATURE = {
  title: "Multiply the price by the quantity",
  description:
    "## Why\n\n`total` ignored the quantity, so three mugs cost the same as one. It now takes both:\n\n" +
    "```sh\ntotal 450 3 # 1350\n```\n\n## Checklist\n\n- [x] Tests\n- [ ] Tried by hand",
  summary: "`total` now multiplies the price by the quantity, and a new test covers an order of three mugs.",
  risks: ["A caller that passes no quantity gets an error."],
  decisions: ["Prices stay in cents."],
};
const REWORK = {
  summary: "Added a comment.",
  answers: [{ point: 1, answer: "It now says that prices are in cents." }],
};
const REPAIR = {
  title: "fix: multiply the price by the quantity",
  summary: "Gave the title the prefix that CI asks for.",
};

const report = (value) => `report '${JSON.stringify(value)}'`;

const SCRIPT = `case $CALL in
1) echo 'total() { echo $(($1 * $2)); }' > cart.sh
   echo '[ "$(total 450 3)" = 1350 ] || { echo "FAIL three mugs: expected 1350, got $(total 450 3)"; exit 1; }' > test/mugs.test.sh
   ${report(FEATURE)} ;;
2) echo '# Prices are in cents.' >> cart.sh; ${report(REWORK)} ;;
3) ${report(REPAIR)} ;;
esac`;

/** Without what differs from run to run, and without the JSON, which has a schema. */
function steady(text, repo) {
  return text
    .replaceAll(stage.dir, "")
    .replaceAll(repo.name, "shop")
    .replace(/http:\/\/127\.0\.0\.1:\d+/g, "https://github.com")
    .replace(/(<!-- laneway:(?:run|description)) .* -->/g, "$1 … -->")
    .replace(/```json\n\{\n[\s\S]*?\n```/, "```json\n…\n```")
    .replace(/\b[\da-f]{40}\b|(?<=`)[\da-f]{7,12}(?=`)/g, "COMMIT")
    .replace(/\b[\da-f]{10}\b(?=-)/g, "RUN")
    .replace(/\d{7,}/g, "ID")
    .replace(/\b\d+ s\b/g, "1 s");
}

async function read(card, nth, column) {
  const { text, pullRequest } = await card.handsOff(nth, column);
  const status = await card.says(column ? "/lane retry" : `#${pullRequest}`);
  const pull = pullRequest && (await card.pullRequest());
  const texts = {
    task: card.calls().at(-1).task,
    description: pull ? `${pull.title}\n\n${pull.body}` : "",
    handoff: text,
    status,
  };
  return Object.fromEntries(Object.entries(texts).map(([name, each]) => [name, steady(each, card.repo)]));
}

async function createShop(name, language) {
  const repo = await stage.repo({ name });
  const config = `language: ${language}\nchecks: { test: sh test/run.sh }\n`;
  await repo.push({ ...FILES, ".github/laneway.yml": config }, { message: "Add the cart (#40)" });
  return repo;
}

/** A feature, which a reviewer annotates and sends back, whose title then fails CI, and which is approved at last. */
async function liveFeature(language) {
  const repo = await createShop(`feature-${language}`, language);
  const body = "Three mugs cost the same as one.\n\n## Done when\n- The total counts quantities";
  const card = await repo.issue({ title: "The total is wrong", body, script: SCRIPT, lane: "coder" });
  const feature = await read(card, 1);

  const annotated = (await card.pullRequest()).body.replace("[ ] Tried by hand", "[x] Tried by hand");
  await card.onPullRequest("PATCH /pulls/NUMBER", { body: `${annotated}\n\nRelease this after the sale.` });
  await card.review("REQUEST_CHANGES", "Say what unit the prices are in.");
  const rework = await read(card, 2);

  const job = { repo: repo.fullName, sha: (await card.pullRequest()).head.sha, name: "title" };
  stage.world.reportJob({ ...job, conclusion: "failure", log: "Error: the title must start with feat: or fix:" });
  await card.handsOff(3);
  const whileRed = await card.says("`title`");
  stage.world.reportJob({ ...job, conclusion: "success" });
  await card.says(/^(?!.*`title`)/s);
  const repair = await read(card, 3);

  await nextSecond();
  await card.review("APPROVE", "");
  const approved = await card.says(/is approved|已获批准/);
  return { feature, rework, repair, whileRed: steady(whileRed, repo), approved: steady(approved, repo) };
}

async function liveFailure(language) {
  const repo = await createShop(`failure-${language}`, language);
  const script = "echo 'vat() { :; }' > vat.sh; echo 'Error: the table of rates is missing' >&2; exit 1";
  const card = await repo.issue({ title: "Add VAT", body: "Add it to the total.", script, lane: "coder" });
  return { failure: await read(card, 1, "blocked") };
}

async function live(language) {
  return Object.assign(...(await Promise.all([liveFeature(language), liveFailure(language)])));
}

let [english, chinese] = [{}, {}];
beforeAll(async () => {
  [english, chinese] = await Promise.all([live("en"), live("zh-CN")]);
});

describe("in English", () => {
  test("a feature", () => {
    expect(english.feature.task).toMatchInlineSnapshot(`
      "# The total is wrong

      This is issue #1 of acme/shop.

      ## The issue

      Three mugs cost the same as one.

      ## Done when
      - The total counts quantities

      ## How to work

      - Work in the current folder. The pull request goes into \`main\`, and \`git diff COMMIT\` shows its whole change, apart from untracked files.
      - Laneway has installed nothing here.
      - Leave your changes in the files. Laneway commits and pushes them, without git-ignored files, and a person reviews the pull request.
      - You can use \`git status\`, \`diff\`, \`log\`, \`show\`, \`restore\`, \`mv\` and \`rm\`. Do not use \`git add\`, \`commit\`, \`stash\` or \`push\`, or switch branches.
      - Add or change tests for the behaviour that you change, in the way that this repository tests. Laneway also runs them without your change, where they should fail.
      - Run these checks before you end. Laneway runs them afterwards:
        - test: \`sh test/run.sh\`
      - You are stopped after 30 min, or after 10 min with no output and no changed file. Leave time for your report.
      - If the issue asks only a question, change nothing and answer it in your summary.

      ## The pull request's title and description

      Your report's \`title\` and \`description\` are what the reviewer reads first. Both are about the whole change against the base. Keep the title within 72 characters. In the description, say in Markdown what changed and why, naming the functions and behaviour. Put what could go wrong under \`risks\`. Laneway adds the files, the checks' results and the issue's number.

      Follow the style of the repository's recent titles:

      - Add the cart

      The title is also the commit's subject. These are the recent ones:

      - Initial commit

      Make the description the repository's template, filled in. Tick only what is true.

      \`\`\`markdown
      ## Why
      <!-- What was wrong? -->

      ## Checklist
      - [ ] Tests
      - [ ] Tried by hand
      \`\`\`

      ## How to report back

      Before you end, write JSON like this to the file named by LANEWAY_RESULT. Every key is optional. Write the texts in English.

      \`\`\`json
      {"status":"done, or needs-input if only a person can unblock you, or too-large if this should be split","title":"…","description":"…","summary":"what you did in this run and why, in a few lines","question":"with needs-input","decisions":["…"],"risks":["…"],"testsRun":["…"]}
      \`\`\`

      ## The network

      Your commands can use the network. You have no credential for GitHub.

      ## Paths

      - \`LANEWAY_RESULT\` is \`/data/steps/RUN-work.agent/files/output/result.json\`
      - \`LANEWAY_INPUTS\` is \`/data/steps/RUN-work.agent/files/inputs\`
      "
    `);
    expect(english.feature.description).toMatchInlineSnapshot(`
      "Multiply the price by the quantity

      <!-- laneway:description … -->

      **What changed and why** (the agent's own words, not checked)

      > ## Why
      >
      > \`total\` ignored the quantity, so three mugs cost the same as one. It now takes both:
      >
      > \`\`\`sh
      > total 450 3 # 1350
      > \`\`\`
      >
      > ## Checklist
      >
      > - [x] Tests
      > - [ ] Tried by hand

      **Risks that the agent sees**

      > - A caller that passes no quantity gets an error.

      **Measured by Laneway** at [\`COMMIT\`](https://github.com/acme/shop/commit/COMMIT)

      - Checks: \`test\` passed (1 s)
      - Test proof: the new tests fail without the change and pass with it

      <details><summary>How the new tests fail without the change</summary>

      \`\`\`text
      FAIL three mugs: expected 1350, got 450
      \`\`\`

      </details>

      <details><summary>The agent's decisions and tests</summary>

      **Decisions**

      > - Prices stay in cents.

      </details>

      <details><summary>About the last run</summary>

      - Lane \`coder\`, attempt 1
      - 2 files changed, +2 −1: \`cart.sh\` +1 −1, \`test/mugs.test.sh\` +1 −0
      - Usage: 1 s (the agent 1 s, set-up and checks 1 s), tokens unknown, cost unknown

      </details>

      Work on #1. For changes, request them in a review or comment \`/lane revise\`.

      <!-- laneway:end -->"
    `);
    expect(english.feature.handoff).toMatchInlineSnapshot(`
      "<!-- laneway:handoff -->
      <!-- laneway:run … -->
      ### Changed · [#2](https://github.com/acme/shop/pull/2) · lane \`coder\`, attempt 1

      **The agent's summary** (its own words, not checked)

      > \`total\` now multiplies the price by the quantity, and a new test covers an order of three mugs.

      **Risks that the agent sees**

      > - A caller that passes no quantity gets an error.

      **Measured by Laneway**

      - 2 files changed, +2 −1: \`cart.sh\` +1 −1, \`test/mugs.test.sh\` +1 −0
      - Checks: \`test\` passed (1 s)
      - Test proof: the new tests fail without the change and pass with it
      - Usage: 1 s (the agent 1 s, set-up and checks 1 s), tokens unknown, cost unknown

      **Next:** Review the pull request. For changes, request them in your review or comment \`/lane revise\`. Merging finishes the card.

      <details><summary>How the new tests fail without the change</summary>

      \`\`\`text
      FAIL three mugs: expected 1350, got 450
      \`\`\`

      </details>

      <details><summary>The agent's decisions and tests</summary>

      **Decisions**

      > - Prices stay in cents.

      </details>

      <details><summary>Where the work is</summary>

      - Branch [\`laneway/1-the-total-is-wrong\`](https://github.com/acme/shop/tree/laneway/1-the-total-is-wrong)
      - The work is kept in \`workspaces/ID/1\` in Laneway's data folder (\`laneway workspace path acme/shop#1\`). That folder is deleted 7 days after the card is closed, unless it holds unpushed work. Comment \`/lane keep\` to keep it.

      </details>

      <details><summary>Handoff as JSON</summary>

      \`\`\`json
      …
      \`\`\`

      </details>"
    `);
    expect(english.feature.status).toMatchInlineSnapshot(`
      "### Review required

      Pull request #2 awaits review.

      **Next:** Review the pull request. For changes, request them in your review or comment \`/lane revise\`. Merging finishes the card.

      <details><summary>Where the work is</summary>

      - Branch [\`laneway/1-the-total-is-wrong\`](https://github.com/acme/shop/tree/laneway/1-the-total-is-wrong)
      - The work is kept in \`workspaces/ID/1\` in Laneway's data folder (\`laneway workspace path acme/shop#1\`). That folder is deleted 7 days after the card is closed, unless it holds unpushed work. Comment \`/lane keep\` to keep it.

      </details>"
    `);
  });

  test("a rework", () => {
    expect(english.rework.task).toMatchInlineSnapshot(`
      "# The total is wrong

      This is issue #1 of acme/shop.

      ## The issue

      Three mugs cost the same as one.

      ## Done when
      - The total counts quantities

      ## Earlier attempts

      ### Lane coder, attempt 1: changed

      Its summary: \`total\` now multiplies the price by the quantity, and a new test covers an order of three mugs.

      ## Review feedback

      Deal with every point, and answer each under \`answers\` in your report. Each answer is posted where its point was made.

      ### Point 1, from maintainer

      Say what unit the prices are in.

      ## How to work

      - Work in the current folder. The pull request goes into \`main\`, and \`git diff COMMIT\` shows its whole change, apart from untracked files.
      - Laneway has installed nothing here.
      - Leave your changes in the files. Laneway commits and pushes them, without git-ignored files, and a person reviews the pull request.
      - You can use \`git status\`, \`diff\`, \`log\`, \`show\`, \`restore\`, \`mv\` and \`rm\`. Do not use \`git add\`, \`commit\`, \`stash\` or \`push\`, or switch branches.
      - Add or change tests for the behaviour that you change, in the way that this repository tests. Laneway also runs them without your change, where they should fail.
      - Run these checks before you end. Laneway runs them afterwards:
        - test: \`sh test/run.sh\`
      - You are stopped after 30 min, or after 10 min with no output and no changed file. Leave time for your report.
      - If the issue asks only a question, change nothing and answer it in your summary.

      ## The pull request's title and description

      Your report's \`title\` and \`description\` are what the reviewer reads first. Both are about the whole change against the base. Keep the title within 72 characters. In the description, say in Markdown what changed and why, naming the functions and behaviour. Put what could go wrong under \`risks\`. Laneway adds the files, the checks' results and the issue's number.

      Follow the style of the repository's recent titles:

      - Add the cart

      The title is also the commit's subject. These are the recent ones:

      - Initial commit

      The present title is: Multiply the price by the quantity

      The present description is:

      \`\`\`\`markdown
      ## Why

      \`total\` ignored the quantity, so three mugs cost the same as one. It now takes both:

      \`\`\`sh
      total 450 3 # 1350
      \`\`\`

      ## Checklist

      - [x] Tests
      - [ ] Tried by hand
      \`\`\`\`

      Its risks are:

      - A caller that passes no quantity gets an error.

      Where your work outdates the title, the description or the risks, report the new ones in full. What you leave out stays, and so does whatever a person has changed on GitHub. What you did in this run alone belongs in \`summary\`.

      ## How to report back

      Before you end, write JSON like this to the file named by LANEWAY_RESULT. Every key is optional. Write the texts in English.

      \`\`\`json
      {"status":"done, or needs-input if only a person can unblock you, or too-large if this should be split","title":"…","description":"…","summary":"what you did in this run and why, in a few lines","question":"with needs-input","decisions":["…"],"risks":["…"],"testsRun":["…"],"answers":[{"point":1,"answer":"…"}]}
      \`\`\`

      ## The network

      Your commands can use the network. You have no credential for GitHub.

      ## Paths

      - \`LANEWAY_RESULT\` is \`/data/steps/RUN-work.agent/files/output/result.json\`
      - \`LANEWAY_INPUTS\` is \`/data/steps/RUN-work.agent/files/inputs\`
      "
    `);
    expect(english.rework.description).toMatchInlineSnapshot(`
      "Multiply the price by the quantity

      <!-- laneway:description … -->

      **What changed and why** (the agent's own words, not checked)

      > ## Why
      >
      > \`total\` ignored the quantity, so three mugs cost the same as one. It now takes both:
      >
      > \`\`\`sh
      > total 450 3 # 1350
      > \`\`\`
      >
      > ## Checklist
      >
      > - [x] Tests
      > - [x] Tried by hand

      **Later changes, in its words**

      > - Added a comment.

      **Risks that the agent sees**

      > - A caller that passes no quantity gets an error.

      **Measured by Laneway** at [\`COMMIT\`](https://github.com/acme/shop/commit/COMMIT)

      - Checks: \`test\` passed (1 s)
      - Test proof: the new tests fail without the change and pass with it (reused from an earlier run)

      <details><summary>How the new tests fail without the change</summary>

      \`\`\`text
      FAIL three mugs: expected 1350, got 450
      \`\`\`

      </details>

      <details><summary>About the last run</summary>

      - Lane \`coder\`, attempt 1
      - 2 files changed, +3 −1: \`cart.sh\` +2 −1, \`test/mugs.test.sh\` +1 −0
      - Since the last handoff: 1 file changed, +1 −0: \`cart.sh\` +1 −0
      - Usage: 1 s (the agent 1 s, set-up and checks 1 s), tokens unknown, cost unknown

      </details>

      Work on #1. For changes, request them in a review or comment \`/lane revise\`.

      <!-- laneway:end -->

      Release this after the sale."
    `);
    expect(english.rework.handoff).toMatchInlineSnapshot(`
      "<!-- laneway:handoff -->
      <!-- laneway:run … -->
      ### Changed · [#2](https://github.com/acme/shop/pull/2) · lane \`coder\`, attempt 1

      **The agent's summary** (its own words, not checked)

      > Added a comment.

      **Its answers to the feedback**

      - [Point 1, from \`maintainer\`](https://github.com/acme/shop/pull/2#pullrequestreview-ID): It now says that prices are in cents.

      **Measured by Laneway**

      - 2 files changed, +3 −1: \`cart.sh\` +2 −1, \`test/mugs.test.sh\` +1 −0
      - Since the last handoff: 1 file changed, +1 −0: \`cart.sh\` +1 −0
      - Checks: \`test\` passed (1 s)
      - Test proof: the new tests fail without the change and pass with it (reused from an earlier run)
      - Usage: 1 s (the agent 1 s, set-up and checks 1 s), tokens unknown, cost unknown

      **Next:** Review the pull request. For changes, request them in your review or comment \`/lane revise\`. Merging finishes the card.

      <details><summary>How the new tests fail without the change</summary>

      \`\`\`text
      FAIL three mugs: expected 1350, got 450
      \`\`\`

      </details>

      <details><summary>Where the work is</summary>

      - Branch [\`laneway/1-the-total-is-wrong\`](https://github.com/acme/shop/tree/laneway/1-the-total-is-wrong)
      - The work is kept in \`workspaces/ID/1\` in Laneway's data folder (\`laneway workspace path acme/shop#1\`). That folder is deleted 7 days after the card is closed, unless it holds unpushed work. Comment \`/lane keep\` to keep it.

      </details>

      <details><summary>Handoff as JSON</summary>

      \`\`\`json
      …
      \`\`\`

      </details>"
    `);
    expect(english.rework.status).toBe(english.feature.status);
  });

  test("a repair of the title", () => {
    expect(english.repair.task).toMatchInlineSnapshot(`
      "# The total is wrong

      This is issue #1 of acme/shop.

      ## CI is failing on the pull request

      Fix the cause. Do not weaken the tests.

      ### title

      \`\`\`
      Error: the title must start with feat: or fix:
      \`\`\`

      The whole log is LANEWAY_INPUTS/ci-1.log.

      ## The issue

      Three mugs cost the same as one.

      ## Done when
      - The total counts quantities

      ## Earlier attempts

      ### Lane coder, attempt 1: changed

      Its summary: \`total\` now multiplies the price by the quantity, and a new test covers an order of three mugs.

      ### Lane coder, attempt 1: changed

      Its summary: Added a comment.

      ## How to work

      - Work in the current folder. The pull request goes into \`main\`, and \`git diff COMMIT\` shows its whole change, apart from untracked files.
      - Laneway has installed nothing here.
      - Leave your changes in the files. Laneway commits and pushes them, without git-ignored files, and a person reviews the pull request.
      - You can use \`git status\`, \`diff\`, \`log\`, \`show\`, \`restore\`, \`mv\` and \`rm\`. Do not use \`git add\`, \`commit\`, \`stash\` or \`push\`, or switch branches.
      - Add or change tests for the behaviour that you change, in the way that this repository tests. Laneway also runs them without your change, where they should fail.
      - Run these checks before you end. Laneway runs them afterwards:
        - test: \`sh test/run.sh\`
      - You are stopped after 30 min, or after 10 min with no output and no changed file. Leave time for your report.
      - If the issue asks only a question, change nothing and answer it in your summary.

      ## The pull request's title and description

      Your report's \`title\` and \`description\` are what the reviewer reads first. Both are about the whole change against the base. Keep the title within 72 characters. In the description, say in Markdown what changed and why, naming the functions and behaviour. Put what could go wrong under \`risks\`. Laneway adds the files, the checks' results and the issue's number.

      Follow the style of the repository's recent titles:

      - Add the cart

      The title is also the commit's subject. These are the recent ones:

      - Initial commit

      The present title is: Multiply the price by the quantity

      The present description is:

      \`\`\`\`markdown
      ## Why

      \`total\` ignored the quantity, so three mugs cost the same as one. It now takes both:

      \`\`\`sh
      total 450 3 # 1350
      \`\`\`

      ## Checklist

      - [x] Tests
      - [ ] Tried by hand

      Added a comment.
      \`\`\`\`

      Its risks are:

      - A caller that passes no quantity gets an error.

      Where your work outdates the title, the description or the risks, report the new ones in full. What you leave out stays, and so does whatever a person has changed on GitHub. What you did in this run alone belongs in \`summary\`.

      If a check fails because of the title or the description, report a new one. That needs no change to a file.

      ## How to report back

      Before you end, write JSON like this to the file named by LANEWAY_RESULT. Every key is optional. Write the texts in English.

      \`\`\`json
      {"status":"done, or needs-input if only a person can unblock you, or too-large if this should be split","title":"…","description":"…","summary":"what you did in this run and why, in a few lines","question":"with needs-input","decisions":["…"],"risks":["…"],"testsRun":["…"]}
      \`\`\`

      ## The network

      Your commands can use the network. You have no credential for GitHub.

      ## Paths

      - \`LANEWAY_RESULT\` is \`/data/steps/RUN-work.agent/files/output/result.json\`
      - \`LANEWAY_INPUTS\` is \`/data/steps/RUN-work.agent/files/inputs\`
      "
    `);
    expect(english.repair.description).toMatchInlineSnapshot(`
      "fix: multiply the price by the quantity

      <!-- laneway:description … -->

      **What changed and why** (the agent's own words, not checked)

      > ## Why
      >
      > \`total\` ignored the quantity, so three mugs cost the same as one. It now takes both:
      >
      > \`\`\`sh
      > total 450 3 # 1350
      > \`\`\`
      >
      > ## Checklist
      >
      > - [x] Tests
      > - [x] Tried by hand

      **Later changes, in its words**

      > - Added a comment.

      **Risks that the agent sees**

      > - A caller that passes no quantity gets an error.

      **Measured by Laneway** at [\`COMMIT\`](https://github.com/acme/shop/commit/COMMIT)

      - Checks: \`test\` passed (1 s, reused from an earlier run)
      - Test proof: the new tests fail without the change and pass with it (reused from an earlier run)

      <details><summary>How the new tests fail without the change</summary>

      \`\`\`text
      FAIL three mugs: expected 1350, got 450
      \`\`\`

      </details>

      <details><summary>About the last run</summary>

      - Lane \`coder\`, attempt 1
      - 2 files changed, +3 −1: \`cart.sh\` +2 −1, \`test/mugs.test.sh\` +1 −0
      - Usage: 1 s (the agent 1 s, set-up and checks 1 s), tokens unknown, cost unknown

      </details>

      Work on #1. For changes, request them in a review or comment \`/lane revise\`.

      <!-- laneway:end -->

      Release this after the sale."
    `);
    expect(english.repair.handoff).toMatchInlineSnapshot(`
      "<!-- laneway:handoff -->
      <!-- laneway:run … -->
      ### No changes · [#2](https://github.com/acme/shop/pull/2) · lane \`coder\`, attempt 1

      **The agent's summary** (its own words, not checked)

      > Gave the title the prefix that CI asks for.

      **Measured by Laneway**

      - 2 files changed, +3 −1: \`cart.sh\` +2 −1, \`test/mugs.test.sh\` +1 −0
      - The pull request's title is now \`fix: multiply the price by the quantity\`
      - Checks: \`test\` passed (1 s, reused from an earlier run)
      - Test proof: the new tests fail without the change and pass with it (reused from an earlier run)
      - Usage: 1 s (the agent 1 s, set-up and checks 1 s), tokens unknown, cost unknown

      **Next:** Review the pull request. For changes, request them in your review or comment \`/lane revise\`. Merging finishes the card.

      <details><summary>How the new tests fail without the change</summary>

      \`\`\`text
      FAIL three mugs: expected 1350, got 450
      \`\`\`

      </details>

      <details><summary>Where the work is</summary>

      - Branch [\`laneway/1-the-total-is-wrong\`](https://github.com/acme/shop/tree/laneway/1-the-total-is-wrong)
      - The work is kept in \`workspaces/ID/1\` in Laneway's data folder (\`laneway workspace path acme/shop#1\`). That folder is deleted 7 days after the card is closed, unless it holds unpushed work. Comment \`/lane keep\` to keep it.

      </details>

      <details><summary>Handoff as JSON</summary>

      \`\`\`json
      …
      \`\`\`

      </details>"
    `);
    expect(english.repair.status).toBe(english.feature.status);
  });

  test("a failure", () => {
    expect(english.failure.task).toMatchInlineSnapshot(`
      "# Add VAT

      This is issue #1 of acme/shop.

      ## The issue

      Add it to the total.

      ## Earlier attempts

      ### Lane coder, attempt 1: failed

      What stopped it: Attempt 1 failed: The lane exited with status 1.

      The end of its log:

      \`\`\`
      Error: the table of rates is missing
      \`\`\`

      ## How to work

      - Work in the current folder. It holds unfinished work: look at it, and carry on from there. The pull request goes into \`main\`, and \`git diff COMMIT\` shows its whole change, apart from untracked files.
      - Laneway has installed nothing here.
      - Leave your changes in the files. Laneway commits and pushes them, without git-ignored files, and a person reviews the pull request.
      - You can use \`git status\`, \`diff\`, \`log\`, \`show\`, \`restore\`, \`mv\` and \`rm\`. Do not use \`git add\`, \`commit\`, \`stash\` or \`push\`, or switch branches.
      - Add or change tests for the behaviour that you change, in the way that this repository tests. Laneway also runs them without your change, where they should fail.
      - Run these checks before you end. Laneway runs them afterwards:
        - test: \`sh test/run.sh\`
      - You are stopped after 30 min, or after 10 min with no output and no changed file. Leave time for your report.
      - If the issue asks only a question, change nothing and answer it in your summary.

      ## The pull request's title and description

      Your report's \`title\` and \`description\` are what the reviewer reads first. Both are about the whole change against the base. Keep the title within 72 characters. In the description, say in Markdown what changed and why, naming the functions and behaviour. Put what could go wrong under \`risks\`. Laneway adds the files, the checks' results and the issue's number.

      Follow the style of the repository's recent titles:

      - Add the cart

      The title is also the commit's subject. These are the recent ones:

      - Initial commit

      Make the description the repository's template, filled in. Tick only what is true.

      \`\`\`markdown
      ## Why
      <!-- What was wrong? -->

      ## Checklist
      - [ ] Tests
      - [ ] Tried by hand
      \`\`\`

      ## How to report back

      Before you end, write JSON like this to the file named by LANEWAY_RESULT. Every key is optional. Write the texts in English.

      \`\`\`json
      {"status":"done, or needs-input if only a person can unblock you, or too-large if this should be split","title":"…","description":"…","summary":"what you did in this run and why, in a few lines","question":"with needs-input","decisions":["…"],"risks":["…"],"testsRun":["…"]}
      \`\`\`

      ## The network

      Your commands can use the network. You have no credential for GitHub.

      ## Paths

      - \`LANEWAY_RESULT\` is \`/data/steps/RUN-work.agent/files/output/result.json\`
      - \`LANEWAY_INPUTS\` is \`/data/steps/RUN-work.agent/files/inputs\`
      "
    `);
    expect(english.failure.handoff).toMatchInlineSnapshot(`
      "<!-- laneway:handoff -->
      <!-- laneway:run … -->
      ### Failed · lane \`coder\`, attempt 2

      Attempt 2 failed: The lane exited with status 1.

      **Measured by Laneway**

      - 1 file changed, +1 −0: \`vat.sh\` +1 −0
      - The partial work is on branch [\`laneway/1-add-vat\`](https://github.com/acme/shop/tree/laneway/1-add-vat)
      - Usage: 1 s (the agent 1 s, set-up and checks 1 s), tokens unknown, cost unknown
      - Attempt 1, on lane \`coder\`: failed after 1 s (the agent 1 s, set-up and checks 1 s), tokens unknown, cost unknown

      **Next:** If the task is large, comment \`/lane split\` to split it. Otherwise comment \`/lane retry\` with a hint.

      <details><summary>End of the log</summary>

      \`\`\`text
      Error: the table of rates is missing
      \`\`\`

      </details>

      <details><summary>Where the work is</summary>

      - The work is kept in \`workspaces/ID/1\` in Laneway's data folder (\`laneway workspace path acme/shop#1\`). That folder is deleted 7 days after the card is closed, unless it holds unpushed work. Comment \`/lane keep\` to keep it.

      </details>

      <details><summary>Handoff as JSON</summary>

      \`\`\`json
      …
      \`\`\`

      </details>"
    `);
    expect(english.failure.status).toMatchInlineSnapshot(`
      "### Blocked

      Attempt 2 failed: The lane exited with status 1.

      **Next:** If the task is large, comment \`/lane split\` to split it. Otherwise comment \`/lane retry\` with a hint.

      <details><summary>Where the work is</summary>

      - Branch [\`laneway/1-add-vat\`](https://github.com/acme/shop/tree/laneway/1-add-vat)
      - The work is kept in \`workspaces/ID/1\` in Laneway's data folder (\`laneway workspace path acme/shop#1\`). That folder is deleted 7 days after the card is closed, unless it holds unpushed work. Comment \`/lane keep\` to keep it.

      </details>"
    `);
  });

  test("the status while CI is red, and after an approval", () => {
    expect(english.whileRed).toMatchInlineSnapshot(`
      "### Review required

      Pull request #2 awaits review, and CI is failing: \`title\`. Laneway will not repair this by itself.

      **Next:** The title has changed, so a check of the title may pass when it next runs. Otherwise fix the failure on the branch, or comment \`/lane revise\`.

      <details><summary>Where the work is</summary>

      - Branch [\`laneway/1-the-total-is-wrong\`](https://github.com/acme/shop/tree/laneway/1-the-total-is-wrong)
      - The work is kept in \`workspaces/ID/1\` in Laneway's data folder (\`laneway workspace path acme/shop#1\`). That folder is deleted 7 days after the card is closed, unless it holds unpushed work. Comment \`/lane keep\` to keep it.

      </details>"
    `);
    expect(english.approved).toMatchInlineSnapshot(`
      "### Review required

      Pull request #2 is approved.

      **Next:** Merge it to finish the card.

      <details><summary>Where the work is</summary>

      - Branch [\`laneway/1-the-total-is-wrong\`](https://github.com/acme/shop/tree/laneway/1-the-total-is-wrong)
      - The work is kept in \`workspaces/ID/1\` in Laneway's data folder (\`laneway workspace path acme/shop#1\`). That folder is deleted 7 days after the card is closed, unless it holds unpushed work. Comment \`/lane keep\` to keep it.

      </details>"
    `);
  });
});

function askingForChinese(task) {
  return task.replace("in English", "in Simplified Chinese (简体中文)");
}

describe("in Chinese", () => {
  test("a feature", () => {
    expect(chinese.feature.task).toBe(askingForChinese(english.feature.task));
    expect(chinese.feature.description).toMatchInlineSnapshot(`
      "Multiply the price by the quantity

      <!-- laneway:description … -->

      **改动内容及原因**（智能体的原话，未经核实）

      > ## Why
      >
      > \`total\` ignored the quantity, so three mugs cost the same as one. It now takes both:
      >
      > \`\`\`sh
      > total 450 3 # 1350
      > \`\`\`
      >
      > ## Checklist
      >
      > - [x] Tests
      > - [ ] Tried by hand

      **智能体指出的风险**

      > - A caller that passes no quantity gets an error.

      **Laneway 实测**，基于提交 [\`COMMIT\`](https://github.com/acme/shop/commit/COMMIT)

      - 检查：\`test\` 通过 (1 s)
      - 测试验证：新测试在没有此改动时失败，有此改动时通过

      <details><summary>新测试在没有此改动时的失败信息</summary>

      \`\`\`text
      FAIL three mugs: expected 1350, got 450
      \`\`\`

      </details>

      <details><summary>智能体的决定和测试</summary>

      **决定**

      > - Prices stay in cents.

      </details>

      <details><summary>关于最近一次运行</summary>

      - 通道 \`coder\`，第 1 次尝试
      - 改动了 2 个文件，+2 −1: \`cart.sh\` +1 −1, \`test/mugs.test.sh\` +1 −0
      - 用量：1 s（智能体 1 s，准备与检查 1 s），词元未知，费用未知

      </details>

      针对 #1 的工作。如需修改，请在审查中请求更改，或评论 \`/lane revise\`。

      <!-- laneway:end -->"
    `);
    expect(chinese.feature.handoff).toMatchInlineSnapshot(`
      "<!-- laneway:handoff -->
      <!-- laneway:run … -->
      ### 已修改 · [#2](https://github.com/acme/shop/pull/2) · 通道 \`coder\`，第 1 次尝试

      **智能体的总结**（原话，未经核实）

      > \`total\` now multiplies the price by the quantity, and a new test covers an order of three mugs.

      **智能体指出的风险**

      > - A caller that passes no quantity gets an error.

      **Laneway 实测**

      - 改动了 2 个文件，+2 −1: \`cart.sh\` +1 −1, \`test/mugs.test.sh\` +1 −0
      - 检查：\`test\` 通过 (1 s)
      - 测试验证：新测试在没有此改动时失败，有此改动时通过
      - 用量：1 s（智能体 1 s，准备与检查 1 s），词元未知，费用未知

      **下一步：** 请审查拉取请求。如需修改，请在审查中请求更改，或评论 \`/lane revise\`。合并后卡片即告完成。

      <details><summary>新测试在没有此改动时的失败信息</summary>

      \`\`\`text
      FAIL three mugs: expected 1350, got 450
      \`\`\`

      </details>

      <details><summary>智能体的决定和测试</summary>

      **决定**

      > - Prices stay in cents.

      </details>

      <details><summary>工作成果的位置</summary>

      - 分支 [\`laneway/1-the-total-is-wrong\`](https://github.com/acme/shop/tree/laneway/1-the-total-is-wrong)
      - 工作成果保存在 Laneway 数据文件夹下的 \`workspaces/ID/1\` 中（\`laneway workspace path acme/shop#1\`）。 该文件夹将在卡片关闭 7 天后被删除；如果其中有尚未推送的工作，则不会删除。评论 \`/lane keep\` 可以保留它。

      </details>

      <details><summary>交接内容的 JSON</summary>

      \`\`\`json
      …
      \`\`\`

      </details>"
    `);
    expect(chinese.feature.status).toMatchInlineSnapshot(`
      "### 待审查

      拉取请求 #2 正在等待审查。

      **下一步：** 请审查拉取请求。如需修改，请在审查中请求更改，或评论 \`/lane revise\`。合并后卡片即告完成。

      <details><summary>工作成果的位置</summary>

      - 分支 [\`laneway/1-the-total-is-wrong\`](https://github.com/acme/shop/tree/laneway/1-the-total-is-wrong)
      - 工作成果保存在 Laneway 数据文件夹下的 \`workspaces/ID/1\` 中（\`laneway workspace path acme/shop#1\`）。 该文件夹将在卡片关闭 7 天后被删除；如果其中有尚未推送的工作，则不会删除。评论 \`/lane keep\` 可以保留它。

      </details>"
    `);
  });

  test("a rework", () => {
    expect(chinese.rework.task).toBe(askingForChinese(english.rework.task));
    expect(chinese.rework.description).toMatchInlineSnapshot(`
      "Multiply the price by the quantity

      <!-- laneway:description … -->

      **改动内容及原因**（智能体的原话，未经核实）

      > ## Why
      >
      > \`total\` ignored the quantity, so three mugs cost the same as one. It now takes both:
      >
      > \`\`\`sh
      > total 450 3 # 1350
      > \`\`\`
      >
      > ## Checklist
      >
      > - [x] Tests
      > - [x] Tried by hand

      **后续改动**（智能体的原话）

      > - Added a comment.

      **智能体指出的风险**

      > - A caller that passes no quantity gets an error.

      **Laneway 实测**，基于提交 [\`COMMIT\`](https://github.com/acme/shop/commit/COMMIT)

      - 检查：\`test\` 通过 (1 s)
      - 测试验证：新测试在没有此改动时失败，有此改动时通过（沿用此前运行的结果）

      <details><summary>新测试在没有此改动时的失败信息</summary>

      \`\`\`text
      FAIL three mugs: expected 1350, got 450
      \`\`\`

      </details>

      <details><summary>关于最近一次运行</summary>

      - 通道 \`coder\`，第 1 次尝试
      - 改动了 2 个文件，+3 −1: \`cart.sh\` +2 −1, \`test/mugs.test.sh\` +1 −0
      - 自上次交接以来：改动了 1 个文件，+1 −0: \`cart.sh\` +1 −0
      - 用量：1 s（智能体 1 s，准备与检查 1 s），词元未知，费用未知

      </details>

      针对 #1 的工作。如需修改，请在审查中请求更改，或评论 \`/lane revise\`。

      <!-- laneway:end -->

      Release this after the sale."
    `);
    expect(chinese.rework.handoff).toMatchInlineSnapshot(`
      "<!-- laneway:handoff -->
      <!-- laneway:run … -->
      ### 已修改 · [#2](https://github.com/acme/shop/pull/2) · 通道 \`coder\`，第 1 次尝试

      **智能体的总结**（原话，未经核实）

      > Added a comment.

      **它对反馈的答复**

      - [第 1 条，来自 \`maintainer\`](https://github.com/acme/shop/pull/2#pullrequestreview-ID): It now says that prices are in cents.

      **Laneway 实测**

      - 改动了 2 个文件，+3 −1: \`cart.sh\` +2 −1, \`test/mugs.test.sh\` +1 −0
      - 自上次交接以来：改动了 1 个文件，+1 −0: \`cart.sh\` +1 −0
      - 检查：\`test\` 通过 (1 s)
      - 测试验证：新测试在没有此改动时失败，有此改动时通过（沿用此前运行的结果）
      - 用量：1 s（智能体 1 s，准备与检查 1 s），词元未知，费用未知

      **下一步：** 请审查拉取请求。如需修改，请在审查中请求更改，或评论 \`/lane revise\`。合并后卡片即告完成。

      <details><summary>新测试在没有此改动时的失败信息</summary>

      \`\`\`text
      FAIL three mugs: expected 1350, got 450
      \`\`\`

      </details>

      <details><summary>工作成果的位置</summary>

      - 分支 [\`laneway/1-the-total-is-wrong\`](https://github.com/acme/shop/tree/laneway/1-the-total-is-wrong)
      - 工作成果保存在 Laneway 数据文件夹下的 \`workspaces/ID/1\` 中（\`laneway workspace path acme/shop#1\`）。 该文件夹将在卡片关闭 7 天后被删除；如果其中有尚未推送的工作，则不会删除。评论 \`/lane keep\` 可以保留它。

      </details>

      <details><summary>交接内容的 JSON</summary>

      \`\`\`json
      …
      \`\`\`

      </details>"
    `);
    expect(chinese.rework.status).toBe(chinese.feature.status);
  });

  test("a repair of the title", () => {
    expect(chinese.repair.task).toBe(askingForChinese(english.repair.task));
    expect(chinese.repair.description).toMatchInlineSnapshot(`
      "fix: multiply the price by the quantity

      <!-- laneway:description … -->

      **改动内容及原因**（智能体的原话，未经核实）

      > ## Why
      >
      > \`total\` ignored the quantity, so three mugs cost the same as one. It now takes both:
      >
      > \`\`\`sh
      > total 450 3 # 1350
      > \`\`\`
      >
      > ## Checklist
      >
      > - [x] Tests
      > - [x] Tried by hand

      **后续改动**（智能体的原话）

      > - Added a comment.

      **智能体指出的风险**

      > - A caller that passes no quantity gets an error.

      **Laneway 实测**，基于提交 [\`COMMIT\`](https://github.com/acme/shop/commit/COMMIT)

      - 检查：\`test\` 通过 (1 s, 沿用此前运行的结果)
      - 测试验证：新测试在没有此改动时失败，有此改动时通过（沿用此前运行的结果）

      <details><summary>新测试在没有此改动时的失败信息</summary>

      \`\`\`text
      FAIL three mugs: expected 1350, got 450
      \`\`\`

      </details>

      <details><summary>关于最近一次运行</summary>

      - 通道 \`coder\`，第 1 次尝试
      - 改动了 2 个文件，+3 −1: \`cart.sh\` +2 −1, \`test/mugs.test.sh\` +1 −0
      - 用量：1 s（智能体 1 s，准备与检查 1 s），词元未知，费用未知

      </details>

      针对 #1 的工作。如需修改，请在审查中请求更改，或评论 \`/lane revise\`。

      <!-- laneway:end -->

      Release this after the sale."
    `);
    expect(chinese.repair.handoff).toMatchInlineSnapshot(`
      "<!-- laneway:handoff -->
      <!-- laneway:run … -->
      ### 没有改动 · [#2](https://github.com/acme/shop/pull/2) · 通道 \`coder\`，第 1 次尝试

      **智能体的总结**（原话，未经核实）

      > Gave the title the prefix that CI asks for.

      **Laneway 实测**

      - 改动了 2 个文件，+3 −1: \`cart.sh\` +2 −1, \`test/mugs.test.sh\` +1 −0
      - 拉取请求的标题已改为 \`fix: multiply the price by the quantity\`
      - 检查：\`test\` 通过 (1 s, 沿用此前运行的结果)
      - 测试验证：新测试在没有此改动时失败，有此改动时通过（沿用此前运行的结果）
      - 用量：1 s（智能体 1 s，准备与检查 1 s），词元未知，费用未知

      **下一步：** 请审查拉取请求。如需修改，请在审查中请求更改，或评论 \`/lane revise\`。合并后卡片即告完成。

      <details><summary>新测试在没有此改动时的失败信息</summary>

      \`\`\`text
      FAIL three mugs: expected 1350, got 450
      \`\`\`

      </details>

      <details><summary>工作成果的位置</summary>

      - 分支 [\`laneway/1-the-total-is-wrong\`](https://github.com/acme/shop/tree/laneway/1-the-total-is-wrong)
      - 工作成果保存在 Laneway 数据文件夹下的 \`workspaces/ID/1\` 中（\`laneway workspace path acme/shop#1\`）。 该文件夹将在卡片关闭 7 天后被删除；如果其中有尚未推送的工作，则不会删除。评论 \`/lane keep\` 可以保留它。

      </details>

      <details><summary>交接内容的 JSON</summary>

      \`\`\`json
      …
      \`\`\`

      </details>"
    `);
    expect(chinese.repair.status).toBe(chinese.feature.status);
  });

  test("a failure", () => {
    expect(chinese.failure.task).toBe(askingForChinese(english.failure.task));
    expect(chinese.failure.handoff).toMatchInlineSnapshot(`
      "<!-- laneway:handoff -->
      <!-- laneway:run … -->
      ### 失败 · 通道 \`coder\`，第 2 次尝试

      第 2 次尝试失败：The lane exited with status 1.

      **Laneway 实测**

      - 改动了 1 个文件，+1 −0: \`vat.sh\` +1 −0
      - 未完成的工作位于分支 [\`laneway/1-add-vat\`](https://github.com/acme/shop/tree/laneway/1-add-vat)
      - 用量：1 s（智能体 1 s，准备与检查 1 s），词元未知，费用未知
      - 第 1 次尝试（通道 \`coder\`）：失败，用时 1 s（智能体 1 s，准备与检查 1 s），词元未知，费用未知

      **下一步：** 如果任务较大，请评论 \`/lane split\` 将其拆分；否则请评论 \`/lane retry\` 并附上提示。

      <details><summary>日志末尾</summary>

      \`\`\`text
      Error: the table of rates is missing
      \`\`\`

      </details>

      <details><summary>工作成果的位置</summary>

      - 工作成果保存在 Laneway 数据文件夹下的 \`workspaces/ID/1\` 中（\`laneway workspace path acme/shop#1\`）。 该文件夹将在卡片关闭 7 天后被删除；如果其中有尚未推送的工作，则不会删除。评论 \`/lane keep\` 可以保留它。

      </details>

      <details><summary>交接内容的 JSON</summary>

      \`\`\`json
      …
      \`\`\`

      </details>"
    `);
    expect(chinese.failure.status).toMatchInlineSnapshot(`
      "### 已阻塞

      第 2 次尝试失败：The lane exited with status 1.

      **下一步：** 如果任务较大，请评论 \`/lane split\` 将其拆分；否则请评论 \`/lane retry\` 并附上提示。

      <details><summary>工作成果的位置</summary>

      - 分支 [\`laneway/1-add-vat\`](https://github.com/acme/shop/tree/laneway/1-add-vat)
      - 工作成果保存在 Laneway 数据文件夹下的 \`workspaces/ID/1\` 中（\`laneway workspace path acme/shop#1\`）。 该文件夹将在卡片关闭 7 天后被删除；如果其中有尚未推送的工作，则不会删除。评论 \`/lane keep\` 可以保留它。

      </details>"
    `);
  });

  test("the status while CI is red, and after an approval", () => {
    expect(chinese.whileRed).toMatchInlineSnapshot(`
      "### 待审查

      拉取请求 #2 正在等待审查，但 CI 未通过：\`title\`。不会再自动修复。

      **下一步：** 标题已更新，针对标题的检查可能会在下次运行时通过。否则请在分支上修复，或评论 \`/lane revise\`。

      <details><summary>工作成果的位置</summary>

      - 分支 [\`laneway/1-the-total-is-wrong\`](https://github.com/acme/shop/tree/laneway/1-the-total-is-wrong)
      - 工作成果保存在 Laneway 数据文件夹下的 \`workspaces/ID/1\` 中（\`laneway workspace path acme/shop#1\`）。 该文件夹将在卡片关闭 7 天后被删除；如果其中有尚未推送的工作，则不会删除。评论 \`/lane keep\` 可以保留它。

      </details>"
    `);
    expect(chinese.approved).toMatchInlineSnapshot(`
      "### 待审查

      拉取请求 #2 已获批准。

      **下一步：** 请合并，卡片即告完成。

      <details><summary>工作成果的位置</summary>

      - 分支 [\`laneway/1-the-total-is-wrong\`](https://github.com/acme/shop/tree/laneway/1-the-total-is-wrong)
      - 工作成果保存在 Laneway 数据文件夹下的 \`workspaces/ID/1\` 中（\`laneway workspace path acme/shop#1\`）。 该文件夹将在卡片关闭 7 天后被删除；如果其中有尚未推送的工作，则不会删除。评论 \`/lane keep\` 可以保留它。

      </details>"
    `);
  });
});
