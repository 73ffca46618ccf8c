import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { REPO, useGitHub } from "./github.ts";

const github = useGitHub();
const work = (...args) => github.git("-C", "work", ...args);
const push = (client, ...refs) => work("push", github.remote(client.token), ...refs);

async function commit(path, content = "text") {
  const file = join(github.dir, "work", path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  await work("add", "-A");
  await work("commit", "-m", `Write ${path}`);
  return work("rev-parse", "HEAD");
}

beforeAll(() => github.git("clone", github.info.cloneUrl, "work"));

test("a push moves the pull request, sends webhooks, and can be fetched by id or by pull request", async () => {
  const before = await commit("a.txt");
  await push(github.bot, "HEAD:refs/heads/lane/1");
  const { number } = await github.bot.ok(`POST ${REPO}/pulls`, { title: "A", head: "acme:lane/1", base: "main" });
  await github.heard();
  const after = await commit("b.txt");
  await push(github.maintainer, "HEAD:lane/1");

  const heard = Object.fromEntries((await github.heard()).map(({ name, payload }) => [name, payload]));
  expect(heard.push).toMatchObject({
    ref: "refs/heads/lane/1",
    before,
    after,
    forced: false,
    commits: [{ added: ["b.txt"] }],
  });
  expect(heard["pull_request.synchronize"]).toMatchObject({ number, before, after, sender: { login: "maintainer" } });
  expect((await github.bot.ok(`GET ${REPO}/commits/lane%2F1/status`)).sha).toBe(after);
  await github.git("init", "other");
  await github.git("-C", "other", "fetch", github.info.cloneUrl, before, `refs/pull/${number}/head:pull`);
  expect(await github.git("-C", "other", "rev-parse", "pull")).toBe(after);
  await expect(push(github.maintainer, "HEAD:refs/pull/9/head")).rejects.toThrow("hidden ref");
});

test("pushing takes write access and a live token", async () => {
  await expect(push(github.reader, "HEAD:refs/heads/x")).rejects.toThrow(
    "Permission to acme/shop.git denied to reader",
  );
  const readOnly = await github.mint({ permissions: { contents: "read" } });
  await expect(push(readOnly, "HEAD:refs/heads/x")).rejects.toThrow("denied to laneway[bot]");
  await expect(push({ token: "ghs_unknown" }, "HEAD:refs/heads/x")).rejects.toThrow("Authentication failed");
});

test("branch rules refuse a push", async () => {
  github.world.setBranchRules([
    { pattern: "locked/*", type: "creation" },
    { pattern: "main", type: "pull_request" },
    { pattern: "signed", type: "required_signatures" },
  ]);
  await commit("c.txt");
  await expect(push(github.bot, "HEAD:refs/heads/locked/1")).rejects.toThrow(/GH013.*creations being restricted/s);
  await expect(push(github.bot, "HEAD:main")).rejects.toThrow("Changes must be made through a pull request");
  await expect(push(github.bot, "HEAD:refs/heads/signed")).rejects.toThrow("verified signatures");
  await push(github.bot, "HEAD:refs/heads/free");
});

test("only a person may push a workflow", async () => {
  await commit(".github/workflows/ci.yml");
  const refusal = "refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml`";
  await expect(push(github.bot, "HEAD:refs/heads/ci")).rejects.toThrow(refusal);
  await expect(push(github.bot, "HEAD:free")).rejects.toThrow(refusal);
  await push(github.maintainer, "HEAD:free");
});

test("a copied private repository needs a token that covers it, and survives a rename", async () => {
  const { repo, cloneUrl } = github.world.addRepository({
    owner: "acme",
    name: "copy",
    private: true,
    from: join(github.dir, "work"),
  });
  github.world.renameRepository("renamed", { repo });
  const elsewhere = await github.mint({ repositories: ["shop"] });
  await expect(github.git("ls-remote", github.remote(elsewhere.token, cloneUrl))).rejects.toThrow(
    "Repository not found",
  );
  expect(await github.git("ls-remote", github.remote(github.bot.token, cloneUrl), "main")).toContain(
    await work("rev-parse", "HEAD"),
  );
});
