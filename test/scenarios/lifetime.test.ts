import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { useStage } from "../support/stage.ts";
import { until } from "../support/until.ts";

const stage = useStage({ lanes: { coder: {}, researcher: { workspace: "temporary" } } });
const DAY_MS = 86_400_000;

function folderOf(handoff) {
  return join(stage.dataDir, handoff.workspace.folder);
}

function reclaimed(folder) {
  return until(`${folder} to be reclaimed`, () => !existsSync(folder));
}

async function acceptedResearch(repo) {
  const card = await repo.issue({ script: "echo found > notes.md", lane: "researcher" });
  const folder = folderOf(await card.handsOff());
  await card.say("/lane done");
  await card.replyWith("will be deleted on");
  return { card, folder };
}

describe.concurrent("a workspace", () => {
  test("outlives its merged card, less what set-up made, until it is archived", async () => {
    const repo = await stage.repo({
      config: { setup: "mkdir node_modules && touch node_modules/left-pad" },
      files: { ".gitignore": "node_modules\n*.log\n" },
    });
    const card = await repo.issue({ script: "echo hello > hello.txt; echo x > debug.log; hold", lane: "coder" });
    expect(await card.says(`laneway workspace path ${repo.fullName}#1`)).toContain("7 days after the card is closed");
    card.release();
    const folder = folderOf(await card.handsOff());

    await card.merge("squash");
    const closing = await card.replyWith("will be deleted on");
    const mergedAt = Date.parse((await card.pullRequest()).merged_at);
    expect(closing).toContain(new Date(mergedAt + 7 * DAY_MS).toISOString().slice(0, 10));
    expect(closing).toContain("`debug.log`");
    expect(closing).not.toContain("node_modules");
    expect(readdirSync(folder)).toEqual(expect.arrayContaining(["hello.txt", "debug.log"]));
    expect(readdirSync(folder)).not.toContain("node_modules");

    await card.say("/lane archive");
    await reclaimed(folder);
    await until("the status to forget the folder", async () => !(await card.status()).includes("workspaces/"));
  });

  test("that holds unpushed work stays past its date, and the card says why", async () => {
    const card = await (await stage.repo()).issue({ lane: "coder" });
    const folder = folderOf(await card.handsOff());
    writeFileSync(join(folder, "by-hand.txt"), "an hour's work");
    await card.merge();
    await card.reaches("done");
    await card.say("/lane archive");

    await card.says("but is still kept: it holds work that is not on GitHub");
    expect(readFileSync(join(folder, "by-hand.txt"), "utf8")).toBe("an hour's work");
  });

  test("that is temporary lists its files, and stays for as long as a dependant can read them", async () => {
    const repo = await stage.repo();
    const research = await repo.issue({ script: "echo found > notes.md", lane: "researcher" });
    const handoff = await research.handsOff();
    expect(handoff.workspace).toMatchObject({ kind: "temporary", files: [{ path: "notes.md", bytes: 6 }] });
    expect(handoff.text).not.toMatch(/scratch/i);
    const dependant = await repo.issue({
      body: `Depends on #${research.number}`,
      script: 'hold; cat "$LANEWAY_INPUTS"/*/notes.md > copy.md',
      lane: "coder",
    });
    await dependant.reaches("waiting");

    await research.say("/lane done");
    await research.say("/lane archive");
    await research.says(`\`#${dependant.number}\` may still need it`);
    dependant.release();
    expect(await repo.file("copy.md", (await dependant.handsOff()).branch)).toBe("found\n");

    await dependant.merge();
    await reclaimed(folderOf(handoff));
  });

  test("that was reclaimed is made afresh when its card runs again, and gets a new date", async () => {
    const { card, folder } = await acceptedResearch(await stage.repo());
    await card.say("/lane archive");
    await reclaimed(folder);

    card.script("echo more > more.md");
    await card.say("/lane run");
    expect((await card.handsOff(2)).workspace.files).toEqual([{ path: "more.md", bytes: 5 }]);
    expect(await card.status()).toContain("7 days after the card is closed");
  });

  test("can be found, listed, copied and linked from the command line", async () => {
    const repo = await stage.repo();
    const { folder } = await acceptedResearch(repo);
    const name = `${repo.fullName}#1`;
    mkdirSync(join(folder, ".git"));
    const [path, listed, copied, linked] = await Promise.all([
      stage.cli("workspace", "path", name),
      stage.cli("workspace", "ls", name, "--json"),
      stage.cli("workspace", "cp", name),
      stage.cli("workspace", "link", name, "latest"),
    ]);

    expect(path.all).toBe(folder);
    expect(JSON.parse(listed.all)).toEqual([{ path: "notes.md", bytes: 6 }]);
    expect(readdirSync(copied.all)).toEqual(["notes.md"]);
    expect(readFileSync(join(linked.all, "notes.md"), "utf8")).toBe("found\n");
    expect(await stage.cli("workspace", "cp", name)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("exists already"),
    });
  });
});
