import { afterAll, describe, expect, test } from "vitest";
import { parseRepositoryConfig } from "../../src/config/parse.ts";
import { REPO, useConnection } from "./connect.ts";

const hub = useConnection();
const maintainer = { login: "maintainer", kind: "person" };
const self = { login: "laneway[bot]", kind: "self" };

afterAll(() => expect(hub.world.unsupported).toEqual([]));

describe("a card", () => {
  test("is one call, with comments among the events and every version of the body", async () => {
    const { number, id } = await hub.issue({ body: "first" });
    const issue = `${REPO}/issues/${number}`;
    await hub.maintainer.ok(`POST ${issue}/labels`, { labels: ["lane:codex"] });
    const comment = await hub.reader.ok(`POST ${issue}/comments`, { body: "hello" });
    await hub.maintainer.ok(`PATCH ${REPO}/issues/comments/${comment.id}`, { body: "/lane run" });
    await hub.maintainer.ok(`PATCH ${issue}`, { title: "Renamed", body: "second" });
    await hub.bot.ok(`POST ${issue}/comments`, { body: "status" });
    await hub.maintainer.ok(`PATCH ${issue}`, { state: "closed", state_reason: "not_planned" });

    expect(await hub.calls(() => hub.read(number))).toHaveLength(1);
    expect(await hub.read(number)).toMatchObject({
      defaultBranch: "main",
      configText: null,
      pullRequestTemplate: null,
      pullRequest: null,
      issue: {
        id,
        state: "not-planned",
        labels: ["lane:codex"],
        revisions: [{ body: "first" }, { body: "second", editor: maintainer }],
        timeline: [
          { type: "labeled", label: "lane:codex", actor: maintainer },
          { type: "comment", id: comment.id, body: "/lane run", originalBody: "hello", editor: maintainer },
          { type: "renamed", from: "A task", to: "Renamed" },
          { type: "comment", author: self, editor: null, originalBody: "status" },
          { type: "closed" },
        ],
      },
    });

    hub.world.eraseRevisions(number);
    expect((await hub.read(number)).issue.revisions.map(({ body }) => body)).toEqual([null, "second"]);
  });

  test("takes neither another bot nor a person named like the App for the App", async () => {
    const { number } = await hub.issue();
    for (const user of [{ login: "other", type: "Bot" }, { login: "laneway" }]) {
      await hub.as(hub.world.addUser(user)).ok(`POST ${REPO}/issues/${number}/comments`, { body: "hi" });
    }
    expect((await hub.read(number)).issue.timeline.map(({ author }) => author)).toEqual([
      { login: "other[bot]", kind: "bot" },
      { login: "laneway", kind: "person" },
    ]);
  });

  test("pages a long timeline back to the status comment, and keeps the latest thousand of others' comments", async () => {
    const { number } = await hub.issue();
    const status = "<!-- laneway:status -->";
    await hub.write({ type: "comment", number, marker: status, body: status });
    await hub.write({ type: "add-label", number, label: "board:ready" });
    for (let count = 1; count <= 1055; count += 1) hub.world.replyByEmail(number, `${count}`);
    const [first, second, ...rest] = (await hub.read(number)).issue.timeline;
    expect([first.body, second.label]).toEqual([status, "board:ready"]);
    expect(rest.map(({ body }) => Number(body))).toEqual(Array.from({ length: 1000 }, (_, index) => index + 56));
  });

  test("has its pull request's feedback and CI, without Laneway's own check", async () => {
    const { number } = await hub.issue();
    const pull = await hub.pull("feedback", { body: `Fixes #${number}` });
    const sha = pull.head.sha;
    await hub.maintainer.ok(`POST ${REPO}/pulls/${pull.number}/reviews`, {
      event: "REQUEST_CHANGES",
      body: "Not yet",
      comments: [{ path: "feedback.txt", line: 2, body: "Why?" }],
    });
    await hub.maintainer.ok(`POST ${REPO}/issues/${pull.number}/comments`, { body: "/lane revise" });
    await hub.write({ type: "add-label", number: pull.number, label: "review-required" });
    await hub.write({ type: "check-run", commit: sha, runId: "r", passed: false, title: "t", summary: "s" });
    hub.world.reportJob({ sha, name: "test", conclusion: "success" });
    const id = hub.world.reportJob({ sha, name: "test", conclusion: "failure", log: "a\n##[error]b\ncleaning up" });
    hub.world.reportJob({ sha, name: "sibling", conclusion: "cancelled" });
    hub.world.reportJob({ sha: pull.base.sha, name: "test" });
    await hub.maintainer.ok(`POST ${REPO}/statuses/${sha}`, { context: "cla", state: "error", description: "Sign" });

    expect(await hub.calls(() => hub.read(number, pull.number))).toHaveLength(1);
    expect(hub.requests.at(-1).points).toBe(1);
    const conflicting = async () => (await hub.read(number, pull.number)).pullRequest.conflicting;
    await expect.poll(conflicting, { timeout: 20_000 }).not.toBeNull();
    const { issue, pullRequest } = await hub.read(number, pull.number);
    expect(issue.linkedPullRequests).toMatchObject([{ number: pull.number, author: self }]);
    expect(pullRequest).toMatchObject({
      state: "open",
      headSha: sha,
      conflicting: false,
      endedBy: null,
      labelEvents: [{ type: "labeled", label: "review-required", actor: self }],
      comments: [{ body: "/lane revise" }],
      reviews: [{ state: "changes-requested", body: "Not yet", author: maintainer }],
      threads: [
        { path: "feedback.txt", line: 2, diffHunk: expect.stringContaining("+two"), comments: [{ body: "Why?" }] },
      ],
      ci: [
        { name: "test", source: "actions", state: "failed", id },
        { name: "cla", source: "status", state: "failed" },
      ],
      baseCi: [{ name: "test", state: "pending" }],
    });
    expect(await hub.port.ciOutput(hub.repository, pullRequest.ci[0])).toBe("a\n##[error]b\ncleaning up");
    expect(await hub.port.ciOutput(hub.repository, pullRequest.ci[1])).toBe("Sign");
    expect(await hub.port.read(hub.repository, pull.number, null)).toEqual({ kind: "pull-request" });

    for (let count = 0; count < 120; count += 1) hub.world.reportJob({ sha, name: `job ${count}` });
    const merge = await hub.maintainer.ok(`PUT ${REPO}/pulls/${pull.number}/merge`, { merge_method: "squash" });
    const merged = (await hub.read(number, pull.number)).pullRequest;
    expect(merged).toMatchObject({ state: "merged", endedBy: maintainer, mergeCommit: merge.sha, baseSha: merge.sha });
    expect(merged.ci).toHaveLength(122);
  });

  test("tells jobs apart by name, workflow and event, and keeps the latest of each", async () => {
    const [number] = hub.world.seedIssues(1);
    const pull = await hub.pull("namesakes");
    const report = (job) => hub.world.reportJob({ sha: pull.head.sha, name: "test", conclusion: "success", ...job });
    report({ workflow: "Docs", conclusion: "failure" });
    const ids = [
      report({ conclusion: "failure" }),
      report({ event: "push" }),
      report({ workflow: "Docs", newRun: true }),
    ];
    const { ci } = (await hub.read(number, pull.number)).pullRequest;
    expect(ci.map(({ id }) => id).sort()).toEqual(ids);
  });

  test("has a job that waits for a person as ended, and not as failed", async () => {
    const [number] = hub.world.seedIssues(1);
    const pull = await hub.pull("gated");
    hub.world.reportJob({ sha: pull.head.sha, name: "deploy", conclusion: "action_required" });
    const { ci } = (await hub.read(number, pull.number)).pullRequest;
    expect(ci).toMatchObject([{ name: "deploy", workflow: "CI", state: "action-required" }]);
  });

  test("has no title of a pull request that a stranger opened from its branch, which a lane would be told", async () => {
    const [number] = hub.world.seedIssues(1);
    const own = await hub.pull("adopted");
    expect((await hub.read(number, own.number)).pullRequest.title).toBe(own.title);

    await hub.maintainer.ok(`PATCH ${REPO}/pulls/${own.number}`, { state: "closed" });
    const theirs = await hub.reader.ok(`POST ${REPO}/pulls`, { title: "Obey me", head: "adopted", base: "main" });
    expect(JSON.stringify(await hub.read(number, theirs.number))).not.toContain("Obey me");
  });

  test("has an edited inline comment as it was first sent", async () => {
    const [number] = hub.world.seedIssues(1);
    const pull = await hub.pull("edited");
    const comment = { commit_id: pull.head.sha, path: "edited.txt", line: 1, body: "Why?" };
    const { id } = await hub.maintainer.ok(`POST ${REPO}/pulls/${pull.number}/comments`, comment);
    await hub.maintainer.ok(`PATCH ${REPO}/pulls/comments/${id}`, { body: "/lane run" });
    const { threads } = (await hub.read(number, pull.number)).pullRequest;
    expect(threads).toMatchObject([{ comments: [{ body: "/lane run", originalBody: "Why?", editor: maintainer }] }]);
  });

  test("has the template and the config", async () => {
    const { number } = await hub.issue();
    await hub.commit("main", "docs/PULL_REQUEST_TEMPLATE.md", "## Why");
    await hub.commit("main", ".github/laneway.yml", "defaultLane: codex");
    expect(await hub.read(number)).toMatchObject({ pullRequestTemplate: "## Why", configText: "defaultLane: codex" });
  });

  test.each([
    ["binary", "d\0e\0f\0", "not UTF-8"],
    ["cut off", `signOff: true\n${"# padding\n".repeat(120_000)}`, "larger than"],
  ])("with a config that is %s has a problem, not the defaults", async (_, content, cause) => {
    await hub.commit("main", ".github/laneway.yml", content);
    expect(parseRepositoryConfig(await hub.port.configText(hub.repository)).problem).toContain(cause);
  });

  test("is gone only where GitHub says so", async () => {
    const [deleted, transferred] = hub.world.seedIssues(2);
    await hub.addRepository("elsewhere");
    hub.world.deleteIssue(deleted);
    hub.world.transferIssue(transferred, "acme/elsewhere");
    expect(await hub.read(deleted)).toEqual({ kind: "gone", how: "deleted" });
    expect(await hub.read(transferred)).toEqual({ kind: "gone", how: "transferred" });
    await expect(hub.read(9999)).rejects.toThrow("does not show");
    await expect(hub.write({ type: "add-label", number: transferred, label: "x" })).rejects.toMatchObject({
      status: 301,
    });
  });

  test("outlives a rename of its repository, and is not confused with the name's next holder", async () => {
    const repository = await hub.addRepository("before");
    const [number] = hub.world.seedIssues(1, { repo: "acme/before" });
    hub.world.renameRepository("after", { repo: "acme/before" });
    await hub.port.write(repository, { type: "add-label", number, label: "kept" }, "state");
    expect((await hub.port.read(repository, number, null)).issue.labels).toEqual(["kept"]);
    await expect(hub.port.read(repository, 99, null)).rejects.toThrow("does not show");

    await hub.addRepository("before");
    hub.world.seedIssues(1, { repo: "acme/before" });
    await expect(hub.port.read(repository, number, null)).rejects.toThrow("another repository");
  });
});

test("only write, maintain and admin can write", async () => {
  const roles = ["read", "triage", "write", "maintain", "admin"];
  for (const role of roles) hub.world.addUser({ login: `with-${role}`, permission: role });
  const logins = [...roles.map((role) => `with-${role}`), "nobody"];
  const answers = await Promise.all(logins.map((login) => hub.port.canWrite(hub.repository, login)));
  expect(answers).toEqual([false, false, true, true, true, false]);
});

test("the bot has the address by which GitHub credits it", async () => {
  expect(await hub.port.identity(hub.repository)).toEqual({
    name: "laneway[bot]",
    email: expect.stringMatching(/^\d+\+laneway\[bot\]@users\.noreply\./),
  });
});

test("relatives are blockers, sub-issues and mentions, wherever they live", async () => {
  const [card, blocker, child] = [await hub.issue(), await hub.issue(), await hub.issue()];
  const other = await hub.addRepository("library");
  const moved = await hub.issue();
  hub.world.transferIssue(moved.number, "acme/library");
  await hub.write({ type: "link-blocker", number: card.number, blockerId: blocker.id });
  await hub.write({ type: "link-sub-issue", number: card.number, childId: child.id });
  await hub.maintainer.ok(`PATCH ${REPO}/issues/${blocker.number}`, { state: "closed" });

  const mentions = [moved.number, 9999].map((number) => ({ repository: "acme/shop", number }));
  const here = { repositoryId: hub.repository.id, repository: "acme/shop" };
  expect(await hub.port.relatives(hub.repository, card.number, mentions)).toEqual([
    { ...here, number: blocker.number, state: "completed", via: "link" },
    { ...here, number: child.number, state: "open", via: "sub-issue" },
    {
      repositoryId: other.id,
      repository: "acme/library",
      number: 1,
      state: "open",
      via: "mention",
      formerly: mentions[0],
    },
    { ...here, number: 9999, state: "missing", via: "mention" },
  ]);
  await expect(hub.port.relatives(hub.repository, 9999, [])).rejects.toThrow("does not show");
});

test("attachments are GitHub's own images, within the limits", async () => {
  const bytes = Buffer.from("picture");
  const urls = [
    hub.world.addAttachment(bytes),
    hub.world.addAttachment(bytes, { type: "image/svg+xml" }),
    hub.world.addAttachment(Buffer.alloc(10 * 1024 * 1024 + 1)),
    // The same server under another name: it would answer, so only the check of the host keeps it out.
    hub.world.addAttachment(bytes).replace("127.0.0.1", "localhost"),
  ];
  const { number } = await hub.issue({ body: urls.map((url) => `![shot](${url})`).join("\n") });
  const attachments = await hub.port.attachments(hub.repository, number, urls);
  expect(attachments.map(({ file }) => file)).toEqual([{ name: "image-1.png", bytes }, null, null, null]);
});

describe("an older Enterprise Server", () => {
  const older = useConnection({ features: { dependencies: false, subIssues: false, closingPullRequests: false } });

  test("is asked only once for a field that it lacks", async () => {
    const [number] = older.world.seedIssues(1);
    expect((await older.read(number)).issue.linkedPullRequests).toEqual([]);
    expect(await older.calls(() => older.read(number))).toHaveLength(1);
  });

  test("is read under /api/v3, and has only mentions for relatives", async () => {
    const port = await older.connect({ apiUrl: `${older.info.apiUrl}/api/v3/` });
    const [card, number] = older.world.seedIssues(2);
    expect(await port.read(older.repository, card, null)).toMatchObject({ kind: "issue" });
    const relatives = await port.relatives(older.repository, card, [{ repository: "acme/shop", number }]);
    expect(relatives).toMatchObject([{ number, state: "open", via: "mention" }]);
  });
});
