import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { openStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

const FIRST_CALL_HOLDS = 'echo "$CALL" > "call-$CALL.txt"; [ "$CALL" -gt 1 ] || { echo $$ > "$CARD/pid"; hold; }';

function isAlive(card) {
  const stat = `/proc/${readFileSync(join(card.folder, "pid"), "utf8").trim()}/stat`;
  try {
    return !/\) Z /.test(readFileSync(stat, "utf8"));
  } catch {
    return false;
  }
}

function changedPaths(handoff) {
  return handoff.changedFiles.map(({ path }) => path);
}

async function midRun(stage, script = FIRST_CALL_HOLDS) {
  const card = await stage.shop.issue({ script, lane: "coder" });
  await card.holding();
  await card.reaches("running");
  return card;
}

function deleteStore({ dataDir }) {
  for (const name of readdirSync(dataDir).filter((each) => each.startsWith("laneway.db"))) rmSync(join(dataDir, name));
}

/** Resolves once the App has read the card, which it proves by answering. */
async function asked(card) {
  const before = (await card.replies()).length;
  await card.say("/lane status");
  await until("an answer", async () => (await card.replies()).length > before);
}

describe("after kill -9", () => {
  test("a surviving lane is ended and resumed, and one that finished meanwhile is only published", async () => {
    const stage = await openStage({ process: true });
    const survivor = await midRun(stage);
    const finisher = await midRun(stage);
    await stage.stop("SIGKILL");
    finisher.release();
    await until("the lane to exit", () => !isAlive(finisher));
    expect(isAlive(survivor)).toBe(true);
    await stage.start();

    const resumed = await survivor.handsOff();
    expect(isAlive(survivor)).toBe(false);
    expect(resumed.attempt).toBe(1);
    expect(changedPaths(resumed)).toEqual(["call-1.txt", "call-2.txt"]);
    expect(changedPaths(await finisher.handsOff())).toEqual(["call-1.txt"]);
    expect(finisher.calls()).toHaveLength(1);
  });

  test("a workspace that was deleted by hand is made again from its last snapshot", async () => {
    const stage = await openStage({ process: true, config: { checkpointEvery: "200ms" } });
    const card = await midRun(stage);
    await until("a snapshot", () =>
      stage.inStore((store) => store.runs.live()[0].steps.some((step) => step.checkpoint)),
    );
    await stage.stop("SIGKILL");
    rmSync(card.calls()[0].env.LANEWAY_WORKSPACE, { recursive: true });
    await stage.start();
    expect(changedPaths(await card.handsOff())).toEqual(["call-1.txt", "call-2.txt"]);
  });
});

test("SIGTERM saves the work and exits, and a second App on the same data folder is refused", async () => {
  const stage = await openStage({ process: true });
  const card = await midRun(stage);
  const second = await stage.cli("start");
  expect(second).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Another Laneway is already running") });

  expect((await stage.stop("SIGTERM")).exitCode).toBe(0);
  expect(isAlive(card)).toBe(false);
  rmSync(card.calls()[0].env.LANEWAY_WORKSPACE, { recursive: true });
  await stage.start();
  expect(await card.handsOff()).toMatchObject({ attempt: 1, totals: { files: 2 } });
});

test("a run that is interrupted again and again blocks, with its work on its branch", async () => {
  const stage = await openStage();
  const card = await stage.shop.issue({ script: 'echo > "call-$CALL.txt"; hold "$CALL"', lane: "coder" });
  for (let call = 1; call <= 9; call++) {
    await card.holding(String(call));
    await stage.stop();
    await stage.start();
  }
  expect(await card.handsOff(1, "blocked")).toMatchObject({ attempt: 1, totals: { files: 9 } });
  await card.says("interrupted 9 times");
});

test("the partial work of a run that is stopped, fails or times out is pushed and linked", async () => {
  const stage = await openStage({ lanes: { coder: {}, hasty: { timeout: "1s" } } });
  const nested = "mkdir -p app; cd app; git init -q; echo draft > main.txt;";
  const stopped = await midRun(stage, `${nested} hold`);
  await stopped.say("/lane stop");
  const failed = await stage.shop.issue({ script: `${nested} exit 1`, lane: "coder" });
  const slow = await stage.shop.issue({ script: `${nested} hold`, lane: "hasty" });

  for (const [outcome, card] of Object.entries({ stopped, failed, "timed-out": slow })) {
    const handoff = await card.handsOff(1, "blocked");
    expect(handoff).toMatchObject({ outcome, pullRequest: null });
    expect(await stage.shop.file("app/main.txt", handoff.branch)).toBe("draft\n");
    expect(await card.status()).toContain(`/tree/${handoff.branch}`);
  }
});

describe("with the store", () => {
  test("deleted, cards are recognised, no order runs again, and work goes on in the same pull request", async () => {
    const stage = await openStage({ process: true });
    const reviewed = await stage.shop.issue({ lane: "coder" });
    const { pullRequest } = await reviewed.handsOff();
    const running = await midRun(stage);
    await stage.stop("SIGKILL");
    deleteStore(stage);
    await stage.start();

    await running.says("records were lost");
    await asked(reviewed);
    await reviewed.reaches("review");
    expect([reviewed.calls().length, running.calls().length]).toEqual([1, 1]);

    await reviewed.say("/lane revise");
    expect(await reviewed.handsOff(2)).toMatchObject({ pullRequest, outcome: "changed" });
    await running.say("/lane retry");
    const retried = await running.handsOff();
    expect({ alive: isAlive(running), files: changedPaths(retried) }).toEqual({
      alive: false,
      files: ["call-1.txt", "call-2.txt"],
    });
  });

  test("deleted, no order runs again though a thousand comments have come since the status comment", async () => {
    const stage = await openStage();
    const card = await stage.shop.issue({ labels: ["board:backlog"] });
    function chat(count) {
      for (let each = 0; each < count; each += 1) stage.world.replyByEmail(card.number, "Any news?");
    }
    await card.says("Backlog");
    chat(30);
    await card.say("/lane run coder");
    await card.handsOff();
    await stage.stop();
    stage.github.setWebhookUrl(undefined);
    chat(980);
    deleteStore(stage);
    await stage.start();

    const restored = await until("the card to be recognised", () =>
      stage.inStore(
        (store) => store.repositories.all().map(({ id }) => store.cards.get({ repositoryId: id, issue: 1 }))[0],
      ),
    );
    expect(restored).toMatchObject({ column: "review", state: { kind: "idle" }, pullRequest: { number: 2 } });
    expect(card.calls()).toHaveLength(1);
  });

  test("restored from a backup that was made mid-run, nothing is run or said again", async () => {
    const stage = await openStage();
    const card = await midRun(stage);
    const { stdout: backup } = await stage.cli("backup", "backups/");
    expect(statSync(backup).mode & 0o777).toBe(0o600);
    expect(await stage.cli("backup", backup)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("exists") });
    card.release();
    await card.handsOff();
    await card.say("/lane revise");
    await card.handsOff(2);

    await stage.stop();
    deleteStore(stage);
    copyFileSync(backup, join(stage.dataDir, "laneway.db"));
    expect(stage.inStore((store) => store.runs.live())).toHaveLength(1);
    await stage.start();
    await asked(card);
    await stage.quiet();
    await card.reaches("review");
    expect([card.calls().length, (await card.handoffs()).length, (await stage.shop.pulls()).length]).toEqual([2, 2, 1]);
  });
});

test("a result that the store could not take at first is not paid for again", async () => {
  const stage = await openStage({ process: true });
  const card = await midRun(stage);
  const database = new Database(join(stage.dataDir, "laneway.db"));
  database.exec("CREATE TRIGGER full BEFORE UPDATE ON runs BEGIN SELECT RAISE(FAIL, 'disk is full'); END");
  card.release();
  await until("the App to notice", () => stage.log.includes("Could not record a step;"));
  database.exec("DROP TRIGGER full").close();

  expect(changedPaths(await card.handsOff())).toEqual(["call-1.txt"]);
  expect(card.calls()).toHaveLength(1);
});

test("a webhook with a bad signature is logged without its payload", async () => {
  const stage = await openStage({ process: true });
  const headers = {
    "content-type": "application/json",
    "x-github-event": "issues",
    "x-github-delivery": "1",
    "x-hub-signature-256": "sha256=00",
  };
  const body = JSON.stringify({ filler: "x".repeat(100_000) });
  expect((await fetch(`${stage.url}/api/github/webhooks`, { method: "POST", body, headers })).status).toBe(400);
  await until("both of its lines", () => stage.log.match(/^.*signature does not match.*\n/gm)?.length === 2);
  expect(stage.log).not.toContain("xxxx");
});

test("low disk holds new runs back, and says so", async () => {
  const stage = await openStage({ config: { minFreeDiskMb: 1_000_000_000 } });
  const card = await stage.shop.issue({ lane: "coder" });
  await card.says("disk is nearly full");
  expect(card.calls()).toEqual([]);
  await stage.stop();
  stage.configure({});
  await stage.start();
  await card.handsOff();
});

test("an operator's folder takes one run at a time, and is never committed or deleted", async () => {
  const stage = await openStage({ start: false });
  const folder = join(stage.dir, "notes");
  mkdirSync(folder);
  stage.configure({ lanes: { coder: { workspace: "dir", dir: folder, concurrency: 1 } }, config: { retention: "0s" } });
  await stage.start();
  const first = await midRun(stage);
  const second = await stage.shop.issue({ lane: "coder" });
  await second.says("runs 1 at a time");
  first.release();
  await second.handsOff();
  await first.say("/lane done");
  await first.replyWith("never deletes or commits");

  expect((await stage.cli("gc")).stdout).toContain("stays: it is the operator's own folder");
  expect(readdirSync(folder)).toEqual(["call-1.txt", "issue-2.txt"]);
  expect(await stage.shop.branches()).toEqual(["main"]);
});

describe("reclaiming", () => {
  async function mergedCard(stage) {
    const card = await stage.shop.issue({ lane: "coder" });
    card.workspace = join(stage.dataDir, (await card.handsOff()).workspace.folder);
    await card.merge("squash");
    await card.replyWith("will be deleted on");
    return card;
  }

  async function verdicts(stage, ...options) {
    const swept = JSON.parse((await stage.cli("gc", "--json", ...options)).stdout);
    return Object.fromEntries(swept.map(({ card, stay, reclaimed }) => [card, stay?.code ?? { reclaimed }]));
  }

  test("follows the retention period, unless the card was pinned or reopened while the App was down", async () => {
    const stage = await openStage();
    const [pinned, reopened, plain] = [await mergedCard(stage), await mergedCard(stage), await mergedCard(stage)];
    await stage.stop();
    await pinned.say("/lane keep");
    await reopened.edit({ state: "open" });
    stage.configure({ config: { retention: "1s" } });
    await stage.start();

    await until("the plain card's workspace to go", () => !existsSync(plain.workspace));
    await pinned.says("is kept until somebody comments `/lane archive`");
    await reopened.reaches("backlog");
    expect([existsSync(pinned.workspace), existsSync(reopened.workspace)]).toEqual([true, true]);
    const { stderr } = await stage.cli("workspace", "path", `acme/shop#${plain.number}`);
    expect(stderr).toMatch(/has no workspace any more\. Its work was pushed to laneway\//);
  });

  test("by laneway gc says why each workspace stays, and deletes nothing in a dry run or through a link", async () => {
    const stage = await openStage();
    const [due, edited] = [await mergedCard(stage), await mergedCard(stage)];
    const open = await stage.shop.issue({ lane: "coder" });
    await open.handsOff();
    writeFileSync(join(edited.workspace, "by-hand.txt"), "");
    const name = (card) => `acme/shop#${card.number}`;
    expect((await stage.cli("gc")).stdout).toMatch(/acme\/shop#1 +workspaces\/\d+\/1 +\d+ B +stays: kept until \d{4}-/);

    await stage.stop();
    stage.configure({ config: { retention: "0s" } });
    const outside = join(stage.dir, "projects");
    mkdirSync(outside);
    writeFileSync(join(outside, "thesis.txt"), "");
    symlinkSync(outside, join(due.workspace, "../99"));
    const others = { [name(edited)]: "unpushed", [name(open)]: "open", null: "undeletable" };
    expect(await verdicts(stage, "--dry-run")).toEqual({ ...others, [name(due)]: { reclaimed: false } });
    expect(existsSync(due.workspace)).toBe(true);
    expect(await verdicts(stage)).toEqual({ ...others, [name(due)]: { reclaimed: true } });
    expect([existsSync(due.workspace), readdirSync(outside)]).toEqual([false, ["thesis.txt"]]);

    await stage.start();
    await edited.says("holds work that is not on GitHub");
    rmSync(join(edited.workspace, "by-hand.txt"));
    expect(await verdicts(stage)).toMatchObject({ [name(edited)]: { reclaimed: true } });
  });
});
