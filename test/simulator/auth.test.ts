import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { jwt, REPO, useGitHub } from "./github.ts";

const github = useGitHub();
const status = async (client, signature, body) => (await client(signature, body)).status;

test("an App's JWT must be its own, current and short-lived", async () => {
  const now = Math.floor(Date.now() / 1000);
  const stranger = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey;
  for (const token of [jwt(stranger), jwt(github.pem, { exp: now - 1 }), jwt(github.pem, { exp: now + 700 })]) {
    expect(await status(github.as(token), "GET /app")).toBe(401);
  }
  expect(await status(github.bot, "GET /app")).toBe(401);
  expect(await status(github.app, `GET ${REPO}/issues`)).toBe(401);
});

test("a token has only the repositories and permissions that it asked for", async () => {
  github.world.addRepository({ owner: "acme", name: "secret", private: true });
  const scoped = await github.mint({ repositories: ["shop"], permissions: { issues: "read" } });
  expect(scoped.token).toMatch(/^ghs_1_[\w.-]{100,}$/);
  expect(await status(scoped, `GET ${REPO}/issues`)).toBe(200);
  expect(await status(scoped, `POST ${REPO}/issues`, { title: "No" })).toBe(403);
  expect(await status(scoped, "GET /repos/acme/secret")).toBe(404);
  expect(await status(github.bot, "GET /repos/acme/secret")).toBe(200);
  const mint = `POST /app/installations/${github.installation.id}/access_tokens`;
  expect(await status(github.app, mint, { permissions: { workflows: "write" } })).toBe(422);
  expect(await status(github.app, mint, { repository_ids: [1] })).toBe(422);
});

test("a reader can open and edit their own issue, but cannot label, or touch another's", async () => {
  const { reader, bot } = github;
  const own = await reader.ok(`POST ${REPO}/issues`, { title: "Mine", labels: ["lane:a"] });
  expect(own.labels).toEqual([]);
  expect(await status(reader, `PATCH ${REPO}/issues/${own.number}`, { body: "Edited" })).toBe(200);
  expect(await status(reader, `POST ${REPO}/issues/${own.number}/labels`, ["lane:a"])).toBe(403);
  expect(await status(reader, `PATCH ${REPO}/issues/${(await github.issue()).number}`, { state: "closed" })).toBe(403);
  expect(await status(github.as(), `POST ${REPO}/issues`, { title: "Nobody's" })).toBe(401);
  github.world.addUser({ login: "triager", permission: "triage" });
  expect(await bot.ok(`GET ${REPO}/collaborators/triager/permission`)).toMatchObject({
    permission: "read",
    role_name: "triage",
  });
});

test("a manifest registers an App that can be installed, and its code works once", async () => {
  const { apiUrl } = github.info;
  const register = (fields) =>
    fetch(`${apiUrl}/organizations/acme/settings/apps/new?state=abc`, {
      method: "POST",
      redirect: "manual",
      body: new URLSearchParams({
        manifest: JSON.stringify({ name: "Acme Lanes", url: apiUrl, redirect_url: apiUrl, ...fields }),
      }),
    });
  expect((await register({ default_events: ["issues"] })).status).toBe(422);
  const back = new URL((await register({ default_permissions: { issues: "write" } })).headers.get("location"));
  expect(back.searchParams.get("state")).toBe("abc");
  const convert = `POST /app-manifests/${back.searchParams.get("code")}/conversions`;
  const { id, slug, pem } = await github.as().ok(convert);
  expect(await status(github.as(), convert)).toBe(404);
  await fetch(`${apiUrl}/apps/${slug}/installations/new`);
  const installations = await github.as(jwt(pem, { iss: id })).ok("GET /app/installations");
  expect(installations).toMatchObject([{ app_slug: "acme-lanes", account: { login: "acme" } }]);
});

test("suspending and uninstalling stop a token, and say so", async () => {
  await github.heard();
  github.world.suspend();
  expect(await status(github.bot, `GET ${REPO}`)).toBe(403);
  github.world.uninstall();
  expect(await status(github.bot, `GET ${REPO}`)).toBe(401);
  await github.issue();
  expect((await github.heard()).map(({ name }) => name)).toEqual(["installation.suspend", "installation.deleted"]);
});
