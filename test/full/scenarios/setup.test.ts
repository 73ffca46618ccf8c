import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { useStage } from "../../support/stage.ts";

const LANE_KEY = "sk-dummy-0123456789abcdef";
const REGISTRY_TOKEN = "registry-dummy-0123456789";
const PASSWORD = "dummy-password-0123456789";

const stage = useStage({
  lanes: { coder: { env: ["MODEL_API_KEY"] } },
  env: { MODEL_API_KEY: LANE_KEY, REGISTRY_TOKEN },
  config: {
    repositories: {
      "acme/copied": { copy: { ".env": "./shop.env" } },
      "acme/private-packages": { setupEnv: ["REGISTRY_TOKEN"] },
    },
  },
  start: false,
});

beforeAll(async () => {
  writeFileSync(join(stage.dir, "shop.env"), `DATABASE_PASSWORD=${PASSWORD}\n`);
  await stage.start();
});

describe("set-up", () => {
  test("runs before the lane, once, and what it makes is not the lane's work", async () => {
    const repo = await stage.repo({
      config: { setup: "echo built >> tool.txt", checks: { tool: "test -e tool.txt" } },
    });
    const card = await repo.issue({ script: "cp tool.txt work.txt", lane: "coder" });

    const handoff = await card.handsOff();
    expect(handoff).toMatchObject({ changedFiles: [{ path: "work.txt", added: 1 }], checks: [{ status: "passed" }] });
  });

  test("that fails blocks with its output before any lane runs, and `retry` reads the mended file", async () => {
    const repo = await stage.repo({ config: { setup: "echo 'no such package: leftpad'; exit 4" } });
    const card = await repo.issue({ lane: "coder" });

    expect((await card.handsOff(1, "blocked")).text).toMatch(/could not be set up.*\nno such package: leftpad/s);
    expect(card.calls()).toEqual([]);

    await repo.push({ ".github/laneway.yml": "setup: echo fine\n" });
    await card.say("/lane retry");
    expect(await card.handsOff(2)).toMatchObject({ outcome: "changed", attempt: 1 });
  });

  test("that hangs is ended by `setupTimeout`", async () => {
    const repo = await stage.repo({ config: { setup: "sleep 600", setupTimeout: "1s" } });
    const card = await repo.issue({ lane: "coder" });

    expect((await card.handsOff(1, "blocked")).text).toContain("timed out");
    expect(card.calls()).toEqual([]);
  });

  test("alone gets its secrets, and its output does not show them", async () => {
    const setup = `echo "token $REGISTRY_TOKEN"; test -n "$REGISTRY_TOKEN" && test -e fixed.txt`;
    const repo = await stage.repo({ name: "private-packages", config: { setup } });
    const card = await repo.issue({ lane: "coder" });
    expect((await card.handsOff(1, "blocked")).text).not.toContain(REGISTRY_TOKEN);

    await repo.push({ "fixed.txt": "" });
    await card.say("/lane retry");
    await card.handsOff(2);
    expect(card.calls()[0].env).not.toHaveProperty("REGISTRY_TOKEN");
  });
});

describe("what the lane is given", () => {
  test("a copied file is there and is never committed, ignored or not", async () => {
    const repo = await stage.repo({ name: "copied" });
    const script = `cut -d= -f1 .env > names.txt; git add -f .env; report "{\\"summary\\":\\"$(cat .env)\\"}"`;
    const card = await repo.issue({ script, lane: "coder" });

    const handoff = await card.handsOff();
    expect(handoff.changedFiles.map(({ path }) => path)).toEqual(["names.txt"]);
    expect(await repo.file("names.txt", handoff.branch)).toBe("DATABASE_PASSWORD\n");
    expect(handoff.agent.summary).toContain("DATABASE_PASSWORD=");
    expect(handoff.text).not.toContain(PASSWORD);
  });

  test("attached images are files, and one that is not GitHub's is reported as unread", async () => {
    const repo = await stage.repo();
    const [first, second] = ["first", "second"].map((text) =>
      stage.world.addAttachment(Buffer.from(text), { repo: repo.fullName }),
    );
    const elsewhere = `${stage.github.info.apiUrl.replace("127.0.0.1", "localhost")}/logo.png`;
    const card = await repo.issue({
      body: `![The bug](${first})\n\n<img width="300" alt="Image" src="${second}" />\n\n![logo](${elsewhere})`,
      script: `cat "$LANEWAY_INPUTS"/*.png > seen.txt`,
      lane: "coder",
    });

    const handoff = await card.handsOff();
    expect(await repo.file("seen.txt", handoff.branch)).toBe("firstsecond");
    expect(handoff.totals.files).toBe(1);
    expect(card.calls()[0].task).toContain(`${elsewhere} could not be read`);
    expect(handoff.text).toContain("1 image in the issue could not be read");
  });
});

describe("a known secret", () => {
  test("in the work is not pushed, and no later commit holds it", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({
      script: `if [ $CALL = 1 ]; then echo "key = $MODEL_API_KEY" > settings.txt; echo kept > work.txt
        else echo "key = from the environment" > settings.txt; fi`,
      lane: "coder",
    });

    expect((await card.handsOff(1, "blocked")).text).toContain("a secret value is in `settings.txt`");
    expect(await repo.branches()).toEqual(["main"]);

    await card.say("/lane retry");
    const handoff = await card.handsOff(2);
    expect(card.calls()[1].task).toContain("a secret value is in settings.txt");
    expect(handoff.changedFiles.map(({ path }) => path)).toEqual(["settings.txt", "work.txt"]);
    expect(await repo.call(`GET /pulls/${handoff.pullRequest}/commits`)).toHaveLength(1);
  });

  test("in the lane's output and report reaches no comment, pull request, commit message or log", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({
      script: `echo "using $MODEL_API_KEY"; echo done > work.txt
        report "{\\"summary\\":\\"I used $MODEL_API_KEY.\\",\\"risks\\":[\\"$MODEL_API_KEY\\"]}"`,
      lane: "coder",
    });

    const { pullRequest, runId } = await card.handsOff();
    const log = (await stage.cli("logs", runId)).all;
    const posted = JSON.stringify([
      await card.comments(),
      await card.pullRequest(),
      await repo.call(`GET /pulls/${pullRequest}/commits`),
    ]);
    expect([log, posted]).toEqual([expect.stringContaining("using "), expect.stringContaining("I used ")]);
    expect(log + posted).not.toContain(LANE_KEY);
  });
});

describe("checks", () => {
  test("that the lane mends when told give an ordinary pull request of one commit", async () => {
    const repo = await stage.repo({ config: { checks: { lint: "test ! -e scratch.txt" } } });
    const script = "if [ $CALL = 1 ]; then touch scratch.txt; echo done > work.txt; else rm scratch.txt; fi";
    const card = await repo.issue({ script, lane: "coder" });

    const handoff = await card.handsOff();
    expect(handoff).toMatchObject({ attempt: 1, draft: false, checks: [{ status: "passed" }], totals: { files: 1 } });
    expect(await repo.call(`GET /pulls/${handoff.pullRequest}/commits`)).toHaveLength(1);
  });

  test("time out, and are not called a draft where the plan has none", async () => {
    const checks = { slow: { run: "test ! -e work.txt || sleep 600", timeout: "2s" } };
    const repo = await stage.repo({ config: { checks }, drafts: false });
    const card = await repo.issue({ script: "echo done > work.txt", lane: "coder" });

    const handoff = await card.handsOff();
    expect(handoff).toMatchObject({ draft: false, checks: [{ status: "timed-out", failsOnBase: false }] });
    expect(handoff.text).toContain("has no draft pull requests");
  });

  test("are the default branch's, whatever the lane does to the file", async () => {
    const repo = await stage.repo({ config: { checks: { lint: "test ! -e work.txt" } } });
    const card = await repo.issue({ script: "touch work.txt; echo '{}' > .github/laneway.yml", lane: "coder" });

    expect(await card.handsOff()).toMatchObject({ draft: true, flags: [{ kind: "protected-paths" }] });
  });

  test("blame the change for its own fault, even after the base has gone red", async () => {
    const repo = await stage.repo({ config: { checks: { lint: "! ls *.bak" } } });
    const card = await repo.issue({ script: "echo $CALL > work.txt; [ $CALL = 1 ] || touch work.bak", lane: "coder" });
    await card.handsOff();

    await repo.push({ "other.bak": "" });
    await card.say("/lane revise");
    expect(await card.handsOff(2)).toMatchObject({ draft: true, checks: [{ status: "failed", failsOnBase: false }] });
  });
});
