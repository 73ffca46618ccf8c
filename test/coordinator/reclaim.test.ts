import { existsSync, mkdtempSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { localWorktrees } from "../../src/cli/workspace-folder.ts";
import { operatorSchema } from "../../src/config/operator.ts";
import { reclaim } from "../../src/coordinator/cleanup.ts";
import { openStore } from "../../src/store/index.ts";
import { sampleCard } from "../support/records.ts";

/** A card that was closed long ago, with a temporary workspace. */
async function dueCard() {
  const root = mkdtempSync(join(tmpdir(), "laneway-reclaim-"));
  const config = operatorSchema.parse({ dataDir: join(root, "data") });
  const store = openStore(config.dataDir);
  onTestFinished(() => {
    store.close();
    rmSync(root, { recursive: true });
  });
  const { workspaces } = localWorktrees(config);
  const workspace = { repositoryId: 7, key: "1-files", kind: "temporary" };
  const { path } = await workspaces.open({ id: "job", workspace, repository: { fullName: "acme/shop" } });
  writeFileSync(join(path, "notes.md"), "found");
  const card = sampleCard({ repositoryId: 7, issue: 1 }, { closedAt: 1, ignoredFiles: [], workspaces: [workspace] });
  store.cards.save(card);
  return { needs: { config, store, workspaces }, store, card, path, root };
}

test("a workspace that is due goes, and its card forgets it", async () => {
  const { needs, store, card, path } = await dueCard();
  await reclaim(needs, card);
  expect([existsSync(path), store.cards.get(card).retention.workspaces]).toEqual([false, []]);
});

test("a run that starts while the workspace is being looked at keeps it", async () => {
  const { needs, store, card, path } = await dueCard();
  const reclaiming = reclaim(needs, card);
  store.cards.save({ ...card, state: { kind: "running", next: null }, runId: "run", revision: card.revision + 1 });
  await reclaiming;
  expect([readdirSync(path), store.cards.get(card).retention.workspaces]).toEqual([
    ["notes.md"],
    card.retention.workspaces,
  ]);
});

test("a workspace that now leads out of the data folder stays, and its card knows why", async () => {
  const { needs, store, card, path, root } = await dueCard();
  renameSync(path, join(root, "projects"));
  symlinkSync(join(root, "projects"), path);
  await reclaim(needs, card);
  expect(readdirSync(join(root, "projects"))).toEqual(["notes.md"]);
  expect(store.cards.get(card).state.overdue.blocker).toEqual({
    code: "undeletable",
    detail: expect.stringContaining("symbolic link"),
  });
});
