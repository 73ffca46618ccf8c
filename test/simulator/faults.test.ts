import { afterEach, beforeAll, expect, test } from "vitest";
import { REPO, useGitHub } from "./github.ts";

const github = useGitHub();
const COMMENTS = `${REPO}/issues/1/comments`;
const setFaults = (faults) => github.as().ok("PUT /_simulator/faults", faults);
const comment = (body, client = github.bot) => client(`POST ${COMMENTS}`, { body });
const bodies = async (client = github.maintainer) =>
  (await client.ok(`GET ${COMMENTS}?per_page=100`)).map(({ body }) => body);

beforeAll(() => github.issue());
afterEach(() => setFaults({}));

test("the log holds the App's calls only, and marks those that write content", async () => {
  await github.maintainer.ok(`GET ${REPO}`);
  await github.bot.data("{ viewer { login } }");
  await github.bot.graphql('mutation { addReaction(input: {subjectId: "none", content: EYES}) { clientMutationId } }');
  await comment("logged");
  expect(await github.as().ok("GET /_simulator/requests")).toMatchObject([
    { method: "GET", path: "/app/installations", status: 200, write: false },
    { method: "POST", path: expect.stringMatching(/access_tokens$/), status: 201, write: false },
    { method: "POST", path: "/graphql", status: 200, write: false },
    { method: "POST", path: "/graphql", status: 200, write: true },
    { method: "POST", path: COMMENTS, status: 201, write: true },
  ]);
});

test("a mistyped fault is refused by name", async () => {
  expect(await github.as()("PUT /_simulator/faults", { dropWebhook: 1 })).toMatchObject({
    status: 422,
    raw: expect.stringContaining("dropWebhook"),
  });
});

test("a 502 comes before or after the write, and only to the App", async () => {
  await setFaults({ failBeforeWrite: 1 });
  expect([(await comment("before")).status, (await comment("person", github.maintainer)).status]).toEqual([502, 201]);
  await setFaults({ failAfterWrite: 1 });
  expect((await comment("after")).status).toBe(502);
  expect((await bodies()).slice(-3)).toEqual(["logged", "person", "after"]);
});

test("the same seed fails the same calls", async () => {
  async function outcomes(seed) {
    await setFaults({ seed, failBeforeWrite: 0.5 });
    const statuses = [];
    for (let call = 0; call < 8; call++) statuses.push((await comment("seeded")).status);
    return statuses;
  }
  const first = await outcomes(1);
  expect(await outcomes(1)).toEqual(first);
  expect(await outcomes(2)).not.toEqual(first);
});

test("webhooks are dropped, repeated and reordered", async () => {
  async function deliveriesUnder(faults, texts) {
    await github.heard();
    await setFaults(faults);
    for (const text of texts) github.world.replyByEmail(1, text);
    return github.heard();
  }
  expect(await deliveriesUnder({ dropWebhooks: 1 }, ["a"])).toEqual([]);
  const [first, second] = await deliveriesUnder({ repeatWebhooks: 1 }, ["a"]);
  expect(second.headers["x-github-delivery"]).toBe(first.headers["x-github-delivery"]);
  const order = (await deliveriesUnder({ reorderWebhooks: 1 }, [..."abcdef"])).map(
    ({ payload }) => payload.comment.body,
  );
  expect(order.join("")).not.toBe("abcdef");
  expect(order.sort().join("")).toBe("abcdef");
});

test("the App's reads lag, in REST and GraphQL alike, and then catch up", async () => {
  const { bot } = github;
  const labels = async () =>
    (await bot.data('{ repository(owner: "acme", name: "shop") { issue(number: 1) { labels { totalCount } } } }'))
      .repository.issue.labels.totalCount;
  await setFaults({ readLagMs: 60_000 });
  await comment("lagging");
  await bot.ok(`POST ${REPO}/issues/1/labels`, ["late"]);
  expect([await bodies(bot), await labels(), await bot.ok(`GET ${REPO}/issues`)]).toEqual([[], 0, []]);
  expect(await bodies()).toContain("lagging");
  await setFaults({ readLagMs: 20 });
  await expect.poll(labels).toBe(1);
  expect(await bodies(bot)).toContain("lagging");
});

test("a token expires", async () => {
  await setFaults({ tokenLifetimeMs: 0 });
  expect((await (await github.mint())(`GET ${REPO}`)).body.message).toBe("Bad credentials");
});

test("the primary limit is a 403 in REST and a 200 in GraphQL", async () => {
  await setFaults({ rateLimits: { requestsPerHour: 1 } });
  await github.bot.ok(`GET ${REPO}`);
  const { status, headers } = await github.bot(`GET ${REPO}`);
  expect([status, headers.get("x-ratelimit-remaining"), headers.get("retry-after")]).toEqual([403, "0", null]);
  await github.bot.data("{ viewer { login } }");
  expect(await github.bot("POST /graphql", { query: "{ viewer { login } }" })).toMatchObject({
    status: 200,
    body: { errors: [{ type: "RATE_LIMITED" }] },
  });
});

test("the secondary limit says when to retry, marks calls that come early, and spares other installations", async () => {
  const other = await github.mint({}, github.world.addRepository({ owner: "other", name: "shop" }).installationId);
  await setFaults({ rateLimits: { writesPerMinute: 1, status: 429, speedUp: 2 } });
  await comment("allowed");
  const { status, headers } = await comment("refused");
  expect(status).toBe(429);
  expect(Number(headers.get("retry-after"))).toSatisfy((seconds) => seconds > 20 && seconds <= 30);
  await comment("pressing on");
  expect(github.requests.slice(-3).map(({ early }) => early)).toEqual([undefined, undefined, true]);
  await other.ok("POST /repos/other/shop/issues", { title: "Unaffected" });
});

test("a limit lifts when its window has passed", async () => {
  await setFaults({ rateLimits: { writesPerMinute: 1, speedUp: 600 } });
  await comment("first");
  await expect.poll(async () => (await comment("second")).status).toBe(201);
});

test("a chosen route fails a set number of times", async () => {
  await setFaults({ failRoutes: [{ method: "GET", path: "/permission$", status: 503, times: 1 }] });
  const ask = async () => (await github.bot(`GET ${REPO}/collaborators/reader/permission`)).status;
  expect([(await github.bot(`GET ${REPO}`)).status, await ask(), await ask()]).toEqual([200, 503, 200]);
});

test("offline cuts the App off while people carry on", async () => {
  await github.heard();
  await setFaults({ offline: true });
  await expect(github.bot(`GET ${REPO}`)).rejects.toThrow();
  await comment("meanwhile", github.maintainer);
  expect(await github.heard()).toEqual([]);
  await setFaults({});
  const { raw, body } = await github.app("GET /app/hook/deliveries?per_page=1");
  expect(body).toMatchObject([{ event: "issue_comment", status_code: 0 }]);
  expect(raw).toMatch(/"id":\d{19},/);
});

test("git is slow for one repository only", async () => {
  const { cloneUrl, repo } = github.world.addRepository({ owner: "acme", name: "slow" });
  await setFaults({ gitDelayMs: { [repo]: 60_000 } });
  const abandon = new AbortController();
  const slow = fetch(`${cloneUrl}/info/refs?service=git-upload-pack`, { signal: abandon.signal }).catch(
    () => "abandoned",
  );
  expect(await github.git("ls-remote", github.info.cloneUrl)).toContain("refs/heads/main");
  abandon.abort();
  expect(await slow).toBe("abandoned");
});
