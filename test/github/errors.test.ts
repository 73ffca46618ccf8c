import { generateKeyPairSync } from "node:crypto";
import nock from "nock";
import { afterEach, expect, test, vi } from "vitest";
import { connectGitHub, GitHubRefusal } from "../../src/github/index.ts";
import { settingsFor } from "./connect.ts";

const apiUrl = "http://127.0.0.1:9/api/v3";
const { privateKey } = generateKeyPairSync("rsa", {
  modulusLength: 2048,
  privateKeyEncoding: { type: "pkcs1", format: "pem" },
});
const repository = { id: 5, installationId: 1, fullName: "acme/shop", cloneUrl: "" };
const PERMISSION = "/repos/acme/shop/collaborators/maintainer/permission";
const rest = () => nock(apiUrl);
const graphql = () => nock("http://127.0.0.1:9").post("/api/graphql");

let port = null;
let minted = [];

async function connect(permissions = {}) {
  minted = [];
  rest().get("/app").reply(200, { id: 1, slug: "laneway" });
  rest()
    .persist()
    .post(/installations\/[12]\/access_tokens/)
    .reply(201, (_, scope) => ({
      token: `token-${minted.push(scope)}`,
      expires_at: new Date(Date.now() + 3_600_000).toISOString(),
      permissions,
    }));
  port = await connectGitHub(settingsFor({ apiUrl, privateKey }));
}

const ask = (where = repository) => port.canWrite(where, "maintainer");
const pause = () => (port.allowances()[0].pausedUntil ?? Date.now()) - Date.now();

async function expectTransientError(request) {
  const error = await request.then(
    () => null,
    (reason) => reason,
  );
  expect(error).toBeInstanceOf(Error);
  expect(error).not.toBeInstanceOf(GitHubRefusal);
}

afterEach(() => {
  port.close();
  nock.cleanAll();
  vi.useRealTimers();
});

test.each([400, 403, 410, 422, 451])("%i is a refusal", async (status) => {
  await connect();
  rest()
    .get(PERMISSION)
    .reply(status, { message: "No", errors: [{ field: "head", code: "invalid" }] });
  await expect(ask()).rejects.toMatchObject({ status, message: "No: head invalid" });
  expect(pause()).toBe(0);
});

test.each([
  ["500", (call) => call.reply(500, { message: "Server Error" })],
  ["a proxy's 502 page", (call) => call.reply(502, "<html>", { "content-type": "text/html" })],
  ["a dropped connection", (call) => call.replyWithError(new Error("socket hang up"))],
  ["a cut-off body", (call) => call.reply(200, '{"permis', { "content-type": "application/json" })],
  ["an empty object", (call) => call.reply(200, {})],
])("%s is a transient error, and is not retried", async (_, answer) => {
  await connect();
  answer(rest().get(PERMISSION));
  rest().get(PERMISSION).reply(200, { permission: "write" });
  await expectTransientError(ask());
});

test("GitHub is unreachable from its last answer until its next, and a refusal is an answer", async () => {
  await connect();
  for (const fail of [(call) => call.reply(502), (call) => call.replyWithError(new Error("socket hang up"))]) {
    rest().get(PERMISSION).reply(403, { message: "No" });
    await ask().catch(() => {});
    const answeredBy = Date.now();
    expect(port.unreachableSince()).toBeNull();
    fail(rest().get(PERMISSION));
    await expectTransientError(ask());
    expect(port.unreachableSince()).toBeLessThanOrEqual(answeredBy);
  }
});

/** Makes every token that has been minted too old for a refusal to be GitHub's lag. */
const ageTokens = () => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 11_000 });

test("401 for an older token gets one new token, and a second 401 is a transient error", async () => {
  await connect();
  const refuse = () => ageTokens() && { message: "Bad credentials" };
  rest().get(PERMISSION).matchHeader("authorization", "token token-1").reply(401, refuse);
  rest().get(PERMISSION).matchHeader("authorization", "token token-2").reply(200, { permission: "write" });
  expect(await ask()).toBe(true);
  rest().get(PERMISSION).times(3).reply(401, refuse);
  await expectTransientError(ask());
  expect(minted).toHaveLength(3);
});

test("an installation that is gone is not read as a person without access, or a label removed", async () => {
  await connect();
  rest().post("/app/installations/3/access_tokens").twice().reply(404, { message: "Not Found" });
  const gone = { ...repository, installationId: 3 };
  await expect(ask(gone)).rejects.toThrow("no token");
  await expect(port.write(gone, { type: "remove-label", number: 1, label: "x" }, "state")).rejects.toThrow("no token");
});

const SECONDARY = { message: "You have exceeded a secondary rate limit." };
// GitHub's clock is years from this machine's.
const EXHAUSTED = {
  date: new Date(1e12).toUTCString(),
  "x-ratelimit-remaining": "0",
  "x-ratelimit-reset": `${1e9 + 600}`,
};

test.each([
  ["403 with retry-after", 403, SECONDARY, { "retry-after": "90" }, 90],
  ["429 with retry-after", 429, {}, { "retry-after": "30" }, 30],
  ["403 with no time", 403, SECONDARY, {}, 60],
  ["the primary limit", 403, { message: "API rate limit exceeded" }, EXHAUSTED, 600],
])("%s pauses the installation", async (_, status, body, headers, seconds) => {
  await connect();
  rest().get(PERMISSION).reply(status, body, headers);
  await expectTransientError(ask());
  expect(pause() / 1000).toBeCloseTo(seconds, -1);
  expect(port.delay(1, "handoff") / 1000).toBeCloseTo(seconds, -1);
});

test.each([
  ["primary", { type: "RATE_LIMITED", message: "API rate limit exceeded" }, EXHAUSTED, 600],
  ["secondary", SECONDARY, { "retry-after": "120" }, 120],
])("GraphQL's %s limit, sent as 200, pauses it too", async (_, error, headers, seconds) => {
  await connect();
  graphql().reply(200, { errors: [error] }, headers);
  await expectTransientError(port.configText(repository));
  expect(pause() / 1000).toBeCloseTo(seconds, -1);
});

test("while paused, an installation's requests wait and another's do not", async () => {
  await connect();
  rest().get(PERMISSION).reply(200, { permission: "write" }, EXHAUSTED);
  await ask();
  rest().get(PERMISSION).twice().reply(200, { permission: "write" });
  const waiting = Promise.allSettled([
    ask(),
    port.write(repository, { type: "delete-comment", commentId: 1 }, "handoff"),
  ]);
  expect(await ask({ ...repository, installationId: 2 })).toBe(true);
  port.close();
  expect(await waiting).toMatchObject([{ status: "rejected" }, { status: "rejected" }]);
  expect(port.allowances()[0]).toMatchObject({ remaining: { rest: 0 }, writesLastHour: 0 });
});

test("a waiting request goes once the pause is over", async () => {
  await connect();
  rest().get(PERMISSION).reply(429, {}, { "retry-after": "0.2" });
  await expectTransientError(ask());
  const { pausedUntil } = port.allowances()[0];
  rest()
    .get(PERMISSION)
    .reply(200, () => ({ permission: Date.now() >= pausedUntil ? "write" : "none" }));
  expect(await ask()).toBe(true);
});

test.each([
  ["data beside an error", { data: { repository: { databaseId: 5, config: null } }, errors: [{ message: "Timeout" }] }],
  ["a missing field", { data: { repository: { databaseId: 5 } } }],
  ["no data", {}],
])("a GraphQL reply with %s is unknown, not an absent config", async (_, body) => {
  await connect();
  graphql().reply(200, body);
  await expectTransientError(port.configText(repository));
});

test("a list is read across pages and a rename, and an empty body is not an empty list", async () => {
  await connect();
  const moved = "/repositories/5/issues/1/comments";
  const comment = { type: "comment", number: 1, marker: "<!-- m -->", body: "" };
  const list = () => rest().get("/repos/acme/shop/issues/1/comments?per_page=100");
  list().reply(301, {}, { location: apiUrl + moved });
  rest()
    .get(`${moved}?per_page=100`)
    .reply(200, [], { link: `<${apiUrl}${moved}?page=2>; rel="next"` });
  rest()
    .get(`${moved}?page=2`)
    .reply(200, [{ id: 7, body: comment.marker, user: { login: "laneway[bot]" } }]);
  expect(await port.find(repository, comment)).toEqual({ id: 7 });
  list().reply(200, "");
  await expectTransientError(port.find(repository, comment));
});

test("a token that git was refused with is given again while it is young, and then replaced once for all", async () => {
  await connect();
  const first = await port.gitTokens(repository, "read");
  expect(await port.gitTokens(repository, "read", first)).toBe(first);
  ageTokens();
  const replaced = await Promise.all([1, 2, 3].map(() => port.gitTokens(repository, "read", first)));
  expect(replaced).toEqual(["token-2", "token-2", "token-2"]);
});

test("switching issues off does not delete them", async () => {
  await connect();
  graphql().reply(200, { errors: [{ type: "NOT_FOUND", message: "Could not resolve" }] });
  rest().get("/repos/acme/shop/issues/1").reply(410, { message: "Issues are disabled for this repo" });
  await expect(port.read(repository, 1, null)).rejects.toThrow("disabled");
});

test("teams are asked for review by their slug", async () => {
  await connect();
  const asked = rest()
    .post("/repos/acme/shop/pulls/1/requested_reviewers", { reviewers: ["maintainer"], team_reviewers: ["core"] })
    .reply(201, {});
  await port.write(repository, { type: "request-review", number: 1, reviewers: ["@acme/core", "maintainer"] }, "state");
  expect(asked.isDone()).toBe(true);
});

test("a pull request that exists but is not listed yet is a transient error", async () => {
  await connect();
  const errors = [{ code: "custom", message: "A pull request already exists for acme:topic." }];
  rest().post("/repos/acme/shop/pulls").reply(422, { message: "Validation Failed", errors });
  rest().get("/repos/acme/shop/pulls").query(true).reply(200, []);
  const draft = { number: null, branch: "topic", base: "main", title: "t", body: "b", draft: false };
  await expectTransientError(port.openPullRequest(repository, draft));
});

test("a push may change workflows where the installation may", async () => {
  await connect({ workflows: "write" });
  await port.gitTokens(repository, "read");
  await port.gitTokens(repository, "write");
  expect(minted.at(0)).toEqual({ repository_ids: [5], permissions: { contents: "read" } });
  expect(minted.at(-1)).toEqual({ repository_ids: [5], permissions: { contents: "write", workflows: "write" } });
});

test("Probot's own way to a token stays on the configured server", async () => {
  await connect();
  const octokit = await settingsFor({ apiUrl, privateKey }).probot.auth();
  expect(await octokit.auth({ type: "installation", installationId: 1 })).toMatchObject({ token: "token-1" });
});
