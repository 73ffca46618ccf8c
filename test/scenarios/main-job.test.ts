import { createHmac } from "node:crypto";
import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { jobResultSchema, jobSchema } from "../../src/board/model/job.ts";
import { listJobs } from "../../src/board/model/run.ts";
import { openStage, useStage } from "../support/stage.ts";
import { until } from "../support/until.ts";

const stage = useStage({
  lanes: { coder: { env: ["LISTED"] }, codex: {}, single: { concurrency: 1 } },
  env: { LISTED: "passed-on", UNLISTED: "held-back" },
});

describe.concurrent("a labelled issue", () => {
  test("becomes a pull request that waits for review, and a person's merge makes it done", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({
      title: "Add a greeting",
      body: "Say hello.\n\n## Done when\n- hello.txt exists",
      script: `echo hello > hello.txt; report '{"summary":"Added the greeting."}'`,
      lane: "coder",
    });

    const handoff = await card.handsOff();
    const pullRequest = await card.pullRequest();
    expect(handoff).toMatchObject({
      outcome: "changed",
      lane: "coder",
      attempt: 1,
      branch: "laneway/1-add-a-greeting",
      headSha: pullRequest.head.sha,
      pullRequest: pullRequest.number,
      changedFiles: [{ path: "hello.txt", added: 1, removed: 0 }],
      agent: { summary: "Added the greeting." },
    });
    expect(await repo.file("hello.txt", handoff.branch)).toBe("hello\n");
    expect(pullRequest.labels.map((label) => label.name)).toEqual(["review-required"]);
    expect(pullRequest.body).toContain("> Added the greeting.");
    expect(await card.issue()).toMatchObject({ state: "open" });

    await card.merge();
    await card.reaches("done");
    expect(await card.issue()).toMatchObject({ state: "closed", state_reason: "completed" });
    expect(card.calls()).toHaveLength(1);
  });

  test("runs in a worktree of the freshly fetched base, with the lane contract's environment and no credential", async () => {
    const repo = await stage.repo();
    await (await repo.issue({ lane: "coder" })).handsOff();
    const baseSha = await repo.push({ "new.txt": "pushed after the clone was made\n" });
    const script = `echo "on $(git branch --show-current)"; cp new.txt copy.txt`;
    const card = await repo.issue({ title: "Copy it", script, lane: "coder" });

    const handoff = await card.handsOff();
    const [{ env }] = card.calls();
    expect(handoff).toMatchObject({ baseSha, changedFiles: [{ path: "copy.txt" }] });
    expect(env).toMatchObject({
      LANEWAY_REPO: repo.fullName,
      LANEWAY_ISSUE: "3",
      LANEWAY_RUN_ID: handoff.runId,
      LANEWAY_ATTEMPT: "1",
      LANEWAY_LANE: "coder",
      LANEWAY_MODE: "work",
      LANEWAY_BRANCH: "laneway/3-copy-it",
      LANEWAY_WORKSPACE: join(stage.dataDir, handoff.workspace.folder),
      LISTED: "passed-on",
    });
    expect(env.LANEWAY_RESULT.startsWith(env.LANEWAY_WORKSPACE)).toBe(false);
    expect(JSON.stringify(env)).not.toMatch(/held-back|ghs_|PRIVATE_KEY|WEBHOOK_SECRET/);
    expect(readFileSync(join(stage.dataDir, "logs", `${handoff.runId}.log`), "utf8")).toContain("on laneway/3-copy-it");
  });

  test("publishes what the lane committed and what it left, as one commit", async () => {
    const repo = await stage.repo();
    const commit = "git add a.txt; git -c user.name=lane -c user.email=lane@example.com commit -qm 'Fixes #1'";
    const card = await repo.issue({ script: `echo a > a.txt; ${commit}; echo b > b.txt`, lane: "coder" });

    expect((await card.handsOff()).changedFiles.map((file) => file.path)).toEqual(["a.txt", "b.txt"]);
    const commits = await card.onPullRequest("GET /pulls/NUMBER/commits");
    expect(commits.map((each) => each.commit.message.trim())).toEqual(["Add a greeting\n\nRefs: #1"]);
  });

  test("that needs no change is handed off with its answer, and no pull request", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({ script: `report '{"summary":"It already works."}'`, lane: "coder" });

    const handoff = await card.handsOff();
    expect(handoff).toMatchObject({ outcome: "no-changes", pullRequest: null, branch: null, changedFiles: [] });
    expect(handoff.text).toContain("> It already works.");
    expect(await repo.pulls()).toEqual([]);
    expect(await repo.branches()).toEqual(["main"]);
  });

  test("that fails twice is blocked with the reason and the end of the log", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({ script: `echo "broke on call $CALL" >&2; exit 3`, lane: "coder" });

    const handoff = await card.handsOff(1, "blocked");
    expect(handoff).toMatchObject({ outcome: "failed", attempt: 2, pullRequest: null });
    expect(handoff.text).toContain("broke on call 2");
    expect(await card.status()).toMatch(/Attempt 2 failed: .*3/);
    expect(card.calls().map((call) => call.env.LANEWAY_ATTEMPT)).toEqual(["1", "2"]);
    expect(card.calls()[1].task).toContain("broke on call 1");
  });

  test("is worked on as it was approved, and waits for its lane's one slot", async () => {
    const repo = await stage.repo();
    const first = await repo.issue({ script: "hold", lane: "single" });
    await first.holding();
    const card = await repo.issue({ title: "Approved title", body: "Approved body", by: "reader", lane: "single" });
    await card.says("lane `single` is busy");
    await card.edit({ title: "Later title", body: "Later body", by: "reader" });
    await card.say("A maintainer's hint");
    await card.say("A stranger's hint", { by: "reader" });
    await card.says("edited after its approval");
    await stage.quiet();
    expect(card.calls()).toEqual([]);

    first.release();
    await card.handsOff();
    const [{ task }] = card.calls();
    expect(task).toMatch(/Approved title[\s\S]*Approved body[\s\S]*A maintainer's hint/);
    expect(task).not.toMatch(/Later|stranger/);
  });

  test.for(["codex-cli", "codex-worker", "OpenAI-Codex"])("for lane:%s reaches the codex lane", async (lane) => {
    const card = await (await stage.repo()).issue({ lane });
    expect(await card.handsOff()).toMatchObject({ lane: "codex" });
  });

  test("for an unknown lane is blocked with the known ones, and runs once it is relabelled", async () => {
    const card = await (await stage.repo()).issue({ lane: "cooder" });
    await card.reaches("blocked");
    expect(await card.status()).toContain("There is no lane `cooder`. The lanes are: `coder`, `codex`, `single`.");
    expect(card.calls()).toEqual([]);

    await card.label("lane:coder");
    expect(await card.handsOff()).toMatchObject({ lane: "coder" });
  });

  test("follows the repository's base, templates and sign-off", async () => {
    const config = {
      base: "develop",
      branch: "agents/{lane}/{number}",
      commitMessage: "feat: {title} (#{number})",
      title: "[{lane}] {title}",
      signOff: true,
    };
    const repo = await stage.repo({
      config,
      files: { ".github/pull_request_template.md": "## Checklist\n- [ ] Docs" },
    });
    const baseSha = await repo.push({ "develop.txt": "ahead\n" }, { branch: "develop", from: "main" });
    const card = await repo.issue({ lane: "coder" });

    expect(await card.handsOff()).toMatchObject({ baseSha, branch: "agents/coder/1" });
    const pullRequest = await card.pullRequest();
    expect(pullRequest).toMatchObject({ title: "[coder] Add a greeting", base: { ref: "develop" } });
    expect(pullRequest.body).toContain("## Checklist\n- [ ] Docs");
    const [{ commit }] = await card.onPullRequest("GET /pulls/NUMBER/commits");
    expect(commit.message).toMatch(/^feat: Add a greeting \(#1\)\n\nRefs: #1\nSigned-off-by: laneway\[bot\] <.+>/);
  });

  test("in a repository with a bad config says so, and carries on once it is fixed", async () => {
    const repo = await stage.repo({ config: "defaultLnae: coder\n" });
    const card = await repo.issue({ lane: "coder" });
    await card.reaches("blocked");
    expect(await card.status()).toMatch(/\.github\/laneway\.yml.*1[\s\S]*defaultLnae[\s\S]*"defaultLane"/);
    expect(card.calls()).toEqual([]);

    await repo.push({ ".github/laneway.yml": "defaultLane: coder\n" });
    await card.handsOff();
  });

  test("whose lane says and changes more than GitHub takes still gets a whole handoff", async () => {
    const repo = await stage.repo();
    const files = `mkdir many; i=0; while [ $i -lt 700 ]; do echo $i > "many/a-file-with-a-rather-long-name-$i.txt"; i=$((i + 1)); done`;
    const card = await repo.issue({
      script: `${files}; report '{"summary":"${"<@all> ".repeat(20_000)}"}'`,
      lane: "coder",
    });

    const handoff = await card.handsOff();
    expect(handoff).toMatchObject({ shortened: true, totals: { files: 700, added: 700 } });
    expect(handoff.text).toContain((await card.pullRequest()).html_url);
  });

  test("has jobs and results that survive JSON, with no path of the host and no token in a job", async () => {
    const repo = await stage.repo({ config: { setup: "true", checks: { test: "true" } } });
    const { runId } = await (await repo.issue({ lane: "coder" })).handsOff();

    const jobs = listJobs(stage.inStore((store) => store.runs.get(runId)));
    expect(jobs.map((job) => job.input.work.kind)).toEqual(["agent", "checks"]);
    for (const { input, result } of jobs) {
      expect(jobSchema.parse(JSON.parse(JSON.stringify(input)))).toEqual(input);
      expect(jobResultSchema.parse(JSON.parse(JSON.stringify(result)))).toEqual(result);
      expect(JSON.stringify(input)).not.toMatch(new RegExp(`${stage.dir}|ghs_`));
    }
  });
});

test("an issue with none of Laneway's labels is never touched", async () => {
  const card = await stage.shop.issue({ labels: ["bug"] });
  await card.say("Could the fast lane run this?");
  await stage.quiet();
  expect(await card.labels()).toEqual(["bug"]);
  expect(await card.comments()).toEqual([]);
});

test("a webhook with a bad signature changes nothing, and the same one signed starts the card", async () => {
  const own = await openStage();
  await until("the first sweep", () => own.inStore((store) => store.repositories.all().length));
  await until("its end", () =>
    own.inStore((store) => store.repositories.bookmark(store.repositories.all()[0].id, "issues")),
  );
  own.github.setFaults({ dropWebhooks: 1 });
  const card = await own.shop.issue({ lane: "coder" });
  const [{ installationId }] = own.inStore((store) => store.repositories.all());
  const body = JSON.stringify({
    action: "labeled",
    issue: await card.issue(),
    repository: await own.shop.call("GET "),
    installation: { id: installationId },
    sender: { login: "maintainer" },
  });
  const deliver = async (secret) => {
    const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
    const headers = {
      "content-type": "application/json",
      "x-github-event": "issues",
      "x-github-delivery": "1",
      "x-hub-signature-256": signature,
    };
    return (await fetch(`${own.url}/api/github/webhooks`, { method: "POST", body, headers })).status;
  };

  expect(await deliver("development")).toBe(400);
  await own.quiet();
  expect(await card.comments()).toEqual([]);
  expect(await deliver(own.github.info.webhookSecret)).toBe(200);
  await card.handsOff();
});

test("publishing succeeds with the workspace moved away", async () => {
  const own = await openStage();
  const card = await own.shop.issue({ script: "echo kept > kept.txt; hold", lane: "coder" });
  await card.holding();
  // With GitHub out of reach, nothing is pushed before the workspace has gone.
  own.github.setFaults({ offline: true });
  card.release();
  await until("the lane's result", () => own.inStore((store) => listJobs(store.runs.live()[0])[0].result));
  const workspace = card.calls()[0].env.LANEWAY_WORKSPACE;
  renameSync(workspace, join(own.dir, "moved-away"));
  expect(await own.shop.branches()).toEqual(["main"]);

  own.github.setFaults({});
  expect(await own.shop.file("kept.txt", (await card.handsOff()).branch)).toBe("kept\n");
  expect(existsSync(workspace)).toBe(false);
});

test("ten issues labelled at once, with every webhook delivered twice, give one run and pull request each", async () => {
  const own = await openStage({ config: { concurrency: 3 } });
  own.github.setFaults({ repeatWebhooks: 1 });
  const running = join(own.dir, "running");
  own.shop.script(
    `mkdir -p ${running}/$LANEWAY_ISSUE; ls ${running} | wc -l > "beside-$LANEWAY_ISSUE.txt"; hold; rmdir ${running}/$LANEWAY_ISSUE`,
  );
  const cards = await Promise.all(Array.from({ length: 10 }, (_, index) => own.shop.issue({ title: `Task ${index}` })));
  await Promise.all(cards.map((card) => card.label("lane:coder")));
  await until("all to be running or queued", async () => {
    const statuses = await Promise.all(cards.map((card) => card.status()));
    return statuses.filter((status) => status.includes("runs 3 at a time")).length === 7;
  });
  for (const card of cards) card.release();

  for (const card of cards) await card.handsOff();
  await own.quiet();
  expect(await own.shop.pulls()).toHaveLength(10);
  for (const card of cards) {
    const [{ branch }] = await card.handoffs();
    expect(card.calls()).toHaveLength(1);
    expect(await card.comments()).toHaveLength(2);
    expect(Number(await own.shop.file(`beside-${card.number}.txt`, branch))).toBeLessThanOrEqual(3);
  }
});
