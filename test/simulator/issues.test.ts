import { createHmac } from "node:crypto";
import { Octokit } from "@octokit/rest";
import { expect, test } from "vitest";
import { REPO, useGitHub } from "./github.ts";

const github = useGitHub();

test("the App's own write comes back as a signed webhook", async () => {
  const { number } = await github.issue();
  await github.heard();
  await github.bot.ok(`POST ${REPO}/issues/${number}/comments`, { body: "Héllo" });
  const [{ name, payload, raw, headers }] = await github.heard();
  expect(name).toBe("issue_comment.created");
  expect(payload).toMatchObject({
    sender: { login: "laneway[bot]", type: "Bot" },
    installation: { id: github.installation.id },
  });
  expect(payload.comment.created_at).toMatch(/T\d\d:\d\d:\d\dZ$/);
  expect(headers["x-hub-signature-256"]).toBe(
    `sha256=${createHmac("sha256", github.info.webhookSecret).update(raw).digest("hex")}`,
  );
});

test("Octokit pages through seeded issues, which send no webhooks", async () => {
  const numbers = github.world.seedIssues(205, { labels: ["seeded"] });
  const octokit = new Octokit({ baseUrl: github.info.apiUrl, auth: github.bot.token });
  const issues = await octokit.paginate(octokit.issues.listForRepo, {
    owner: "acme",
    repo: "shop",
    labels: "Seeded",
    per_page: 500,
  });
  expect(issues.map(({ number }) => number)).toEqual(numbers.reverse());
  expect(github.requests.filter(({ query }) => query?.includes("Seeded"))).toHaveLength(3);
  expect((await github.heard()).map(({ name }) => name)).toEqual(["label.created"]);
});

test("an unchanged list answers 304 at no cost, to the same token only", async () => {
  const list = `GET ${REPO}/issues?sort=updated&per_page=1`;
  const first = await github.bot(list);
  const condition = { "if-none-match": first.headers.get("etag") };
  const second = await github.bot(list, undefined, condition);
  expect([second.status, second.headers.get("x-ratelimit-used")]).toEqual([304, first.headers.get("x-ratelimit-used")]);
  expect((await (await github.mint())(list, undefined, condition)).status).toBe(200);
  await github.issue();
  expect((await github.bot(list, undefined, condition)).status).toBe(200);
});

test("labels match in any case", async () => {
  const labels = `${REPO}/issues/${(await github.issue({ labels: ["Board:Ready"] })).number}/labels`;
  expect(await github.bot.ok(`POST ${labels}`, ["board:ready"])).toMatchObject([{ name: "Board:Ready" }]);
  expect((await github.bot(`POST ${REPO}/labels`, { name: "BOARD:READY" })).body.errors).toMatchObject([
    { code: "already_exists" },
  ]);
  expect(await github.bot.ok(`DELETE ${labels}/board%3Aready`)).toEqual([]);
  expect((await github.bot(`DELETE ${labels}/board%3Aready`)).status).toBe(404);
});

test("a body holds 65,536 characters", async () => {
  const comment = `POST ${REPO}/issues/1/comments`;
  expect((await github.bot(comment, { body: "x".repeat(65_536) })).status).toBe(201);
  expect((await github.bot(comment, { body: "x".repeat(65_537) })).status).toBe(422);
});

test("a sub-issue goes by its id, has one parent and makes no cycle", async () => {
  const [parent, child, other] = [await github.issue(), await github.issue(), await github.issue()];
  const adopt = async ({ number }, id) =>
    (await github.bot(`POST ${REPO}/issues/${number}/sub_issues`, { sub_issue_id: id })).status;
  expect(await adopt(parent, child.number)).toBe(404);
  expect(await adopt(parent, child.id)).toBe(201);
  expect(await adopt(other, child.id)).toBe(422);
  expect(await adopt(child, parent.id)).toBe(422);
});

test("an unknown route fails loudly", async () => {
  expect(await github.bot(`GET ${REPO}/releases`)).toMatchObject({
    status: 501,
    raw: expect.stringContaining("/releases"),
  });
  expect(github.world.unsupported).toEqual([`GET ${REPO}/releases`]);
});

test("what was deleted answers 410, and what moved redirects", async () => {
  const { bot, world, info } = github;
  const [deleted, moved] = [await github.issue(), await github.issue({ title: "Moved" })];
  const { id, repo } = world.addRepository({ owner: "acme", name: "depot" });
  world.deleteIssue(deleted.number);
  world.transferIssue(moved.number, repo);
  expect((await bot(`GET ${REPO}/issues/${deleted.number}`)).status).toBe(410);
  expect((await bot(`GET ${REPO}/issues/${moved.number}`)).headers.get("location")).toBe(
    `${info.apiUrl}/repos/acme/depot/issues/1`,
  );
  world.renameRepository("store", { repo });
  const { status, headers } = await bot("GET /repos/acme/depot/issues/1");
  expect([status, headers.get("location")]).toEqual([301, `${info.apiUrl}/repositories/${id}/issues/1`]);
  expect((await bot.ok(`GET /repositories/${id}/issues/1`)).title).toBe("Moved");
});
