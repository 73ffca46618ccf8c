import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { examineServer } from "../../src/cli/doctor-server.ts";
import { RESTART_KEYS } from "../../src/config/changes.ts";
import { loadOperatorConfig } from "../../src/config/load.ts";
import { getCopiesFolder } from "../../src/config/running.ts";
import { loadVariables } from "../../src/config/variables.ts";
import { fixSettings } from "../../src/lanes/job/context.ts";
import { JobDisk } from "../../src/lanes/job/disk.ts";
import { listHiddenPaths } from "../../src/lanes/sandbox/hidden.ts";
import { listSettingsNotices } from "../../src/reports/settings.ts";
import { Secrets } from "../../src/secrets.ts";
import { LiveSettings } from "../../src/settings.ts";

const HEAD = "dataDir: ./data\nallowTempDataDir: true\n";
const START = `${HEAD}lanes:\n  codex: { agent: codex }\n`;

/** Settings that follow a file which, as in Kubernetes, is a link through a link to a folder. */
function follow({ isFollowed = true } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "laneway-reload-"));
  const file = join(dir, "laneway.yml");
  vi.stubEnv("XDG_STATE_HOME", join(dir, "state"));
  vi.stubEnv("XDG_DATA_HOME", "/var/lib");
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });

  function mount(version, text) {
    mkdirSync(join(dir, version));
    writeFileSync(join(dir, version, "laneway.yml"), text);
    symlinkSync(version, join(dir, "next"));
    renameSync(join(dir, "next"), join(dir, "current"));
  }
  mount("first", START);
  symlinkSync("current/laneway.yml", file);
  writeFileSync(join(dir, ".env"), "PORT=3000\n");

  const [logged, changes, secrets] = [[], [], new Secrets()];
  const log = pino({}, { write: (line) => logged.push(JSON.parse(line)) });
  const given = { config: loadOperatorConfig(file), variables: loadVariables(file) };
  const live = new LiveSettings({ ...given, file: isFollowed ? file : undefined, runsLanes: false, secrets, log });
  live.follow((change) => changes.push(change));
  onTestFinished(() => {
    live.close();
    vi.useRealTimers();
    vi.unstubAllEnvs();
    rmSync(dir, { recursive: true });
  });

  const wait = (seconds = 2) => vi.advanceTimersByTime(seconds * 1000);
  function save(text, path = file) {
    writeFileSync(path, text);
    wait();
  }
  const notices = () => listSettingsNotices(join(dir, "data")).map(({ why }) => why);
  wait();
  return { dir, file, given, live, config: live.config, logged, changes, secrets, mount, wait, save, notices };
}

it("the manual lists the keys that need a restart", () => {
  const [, list] = /These keys need a restart[^:]*:(.*?)\.\s/s.exec(readFileSync("docs/configuration.md", "utf8"));
  expect(list.match(/(?<=`)[\w.]+(?=`)/g)).toEqual(RESTART_KEYS);
});

describe("a running server's settings", () => {
  const CHANGED = `${START}concurrency: 9\n`;

  it.each([
    ["in place", ({ file }) => writeFileSync(file, CHANGED)],
    ["with a BOM and CRLF", ({ file }) => writeFileSync(file, `\ufeff${CHANGED.replaceAll("\n", "\r\n")}`)],
    ["by swapping a link", ({ mount }) => mount("second", CHANGED)],
    [
      "by a rename",
      ({ file }) => {
        writeFileSync(`${file}~`, CHANGED);
        renameSync(`${file}~`, file);
      },
    ],
  ])("follow a file that is saved %s", (_, save) => {
    const server = follow();
    save(server);
    server.wait();
    expect(server.changes).toEqual([{ keys: ["concurrency"], variables: [] }]);
    expect([server.config.concurrency, server.given.config.concurrency]).toEqual([9, 4]);
    expect(server.logged).toMatchObject([{ msg: "Settings reloaded", keys: ["concurrency"] }]);
  });

  it("pass over whatever the file is for only a moment", () => {
    const { file, wait, save, changes, logged } = follow();
    const moments = [
      () => rmSync(file),
      () => writeFileSync(file, ""),
      () => writeFileSync(file, START.replace("codex:", "other:")),
    ];
    for (const moment of moments) {
      moment();
      wait(1);
    }
    save(`# Saved again\n${START}`);
    expect([changes, logged]).toEqual([[], []]);
  });

  it.each([
    [
      "mistyped",
      `${START}concurency: 9\n`,
      'laneway.yml:5: concurency: There is no such key. Did you mean "concurrency"?',
    ],
    ["empty", "", "The file has no lanes."],
    ["cut off", `${HEAD}lanes:\n`, "The file has no lanes."],
    ["missing", null, "The file is missing."],
  ])("are kept while the file is %s, and say so until it is mended", (_, text, problem) => {
    const { file, given, config, wait, save, logged, notices } = follow();
    if (text === null) rmSync(file);
    else writeFileSync(file, text);
    wait(10);
    expect(config).toEqual(given.config);
    expect(logged).toMatchObject([{ problem: expect.stringContaining(problem) }]);
    expect(notices()).toEqual([expect.stringContaining(problem)]);
    expect(examineServer(file, false)).toMatchObject([
      { message: expect.stringContaining("keeping its old settings") },
    ]);

    save(CHANGED);
    expect([config.concurrency, notices()]).toEqual([9, []]);
    expect(examineServer(file, true)).toMatchObject([{ check: "settings", status: "ok" }]);
  });

  it("name the keys that need a restart, and take the others", () => {
    const { file, given, config, save, logged, notices } = follow();
    const { github } = config;
    const more = "webhooks: false\nsandbox: none\ndashboard: { port: 9 }\ngithub: { windowDivisor: 2, writeGap: 3s }\n";
    save(START.replace("./data", "./elsewhere") + more);
    const keys = ["dataDir", "sandbox", "webhooks", "github.windowDivisor", "dashboard.port"];
    expect(config).toEqual({ ...given.config, github: { ...given.config.github, writeGap: 3000 } });
    expect(github.writeGap).toBe(3000);
    expect(logged.at(-1).keys.toSorted()).toEqual(keys.toSorted());
    expect(notices()).toEqual([expect.stringMatching(/need a restart: dataDir, sandbox, /)]);
    expect(examineServer(file, true)).toMatchObject([{ status: "warning", message: notices()[0] }]);

    save(START);
    expect(notices()).toEqual([]);
  });

  it("take a lane's new key from .env and redact it, but not Laneway's own variables", () => {
    const { dir, live, save, secrets, notices } = follow();
    save("PORT=4000\nNOTES_TOKEN=a-value-to-hide\n", join(dir, ".env"));
    save(`${START}  notes: { agent: codex, env: [NOTES_TOKEN] }\n`);
    expect(live.variables).toMatchObject({ PORT: "3000", NOTES_TOKEN: "a-value-to-hide" });
    expect(secrets.redact("It is a-value-to-hide.")).toBe("It is [redacted].");
    expect(notices()).toEqual(["These settings have changed, and need a restart: PORT."]);
  });

  it("free a live run that waits for room, once minFreeDiskMb is lowered", async () => {
    const { config, save } = follow();
    save(`${START}minFreeDiskMb: 1000000000000\n`);
    const terms = fixSettings({ config, workspaces: { withConfig() {} } });
    const events = [];
    const disk = new JobDisk(terms.config, { note() {} }, ({ isFull }) => events.push(isFull));
    const waiting = disk.waitForRoom(AbortSignal.timeout(20_000));
    save(`${START}minFreeDiskMb: 0\nretention: 1d\n`);
    await waiting;
    expect(events).toEqual([true, false]);
    expect(terms.config.retention).not.toBe(config.retention);
  });

  it("are hidden from lanes where they are copied out of the data folder", () => {
    const { config, save } = follow();
    save("lanes: [");
    expect(readdirSync(getCopiesFolder())).toHaveLength(1);
    expect(listHiddenPaths(config, [])).toContain(realpathSync(getCopiesFolder()));
  });

  it("stay as a program gave them, and doctor names the keys that the file has otherwise", () => {
    const { file, live, config, save } = follow({ isFollowed: false });
    save(CHANGED.replace("agent: codex", "agent: codex, timeout: 1h"));
    expect(config.concurrency).toBe(4);
    expect(examineServer(file, true)).toMatchObject([
      { status: "warning", message: expect.stringMatching(/: concurrency, lanes\.codex\.timeout\.$/) },
    ]);
    live.close();
    expect(examineServer(file, true)).toEqual([]);
  });
});
