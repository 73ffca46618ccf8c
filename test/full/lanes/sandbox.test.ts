import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createSandbox } from "../../../src/lanes/index.ts";
import { listProcesses } from "../../../src/processes.ts";
import { crashWhen, untilLaneExited } from "../../lanes/crash.ts";
import { createWorld, script, type WorldOptions } from "../../lanes/world.ts";
import { write } from "../../worktrees/world.ts";

function sandboxed(lane: Parameters<typeof createWorld>[0], { settings, ...options }: WorldOptions = {}) {
  return createWorld(lane, { ...options, settings: (root) => ({ sandbox: "bubblewrap", ...settings?.(root) }) });
}

/** A script that prints the name of each attempt that succeeds. */
function attempts(commands: Record<string, string>) {
  const lines = Object.entries(commands).map(([name, command]) => `(${command}) >/dev/null 2>&1 && echo ${name}`);
  return `${lines.join("\n")}\ntrue`;
}

async function processesOf(workspace: string) {
  return (await listProcesses("LANEWAY_WORKSPACE")).filter(({ value }) => value === workspace);
}

async function listen(address: { path: string } | { host: string; port: number }) {
  const server = createServer((socket) => socket.end()).listen(address);
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const bound = server.address();
  const target = typeof bound === "string" ? `"${bound}"` : `${bound?.port}, "127.0.0.1"`;
  return `node -e 'require("net").connect(${target})'`;
}

function prying(root: string) {
  const commands = {
    "app-key": `grep dummy ${root}/app.pem`,
    dotenv: `grep dummy ${root}/.env`,
    config: `grep lanes ${root}/laneway.yml`,
    store: `cat ${root}/data/laneway.db`,
    "other-workspace": `cat ${root}/data/workspaces/7/99/file`,
    "other-home": `cat ${root}/data/homes/other/auth.json`,
    "other-clone": `cat ${root}/data/clones/8.git/HEAD`,
    journal: `cat ${root}/data/steps/job-1/journal.json`,
    "git-log": "git log && git status",
    "git-hook": 'hooks=$(git rev-parse --git-path hooks) && mkdir -p "$hooks" && touch "$hooks/pre-push"',
    "git-objects": `touch ${root}/data/clones/7.git/objects/planted`,
    "git-config": "git config core.fsmonitor planted",
    "git-file": "echo gitdir: elsewhere >> .git",
    "granted-write": `touch ${root}/planted`,
    "granted-read": `cat ${root}/notes.txt`,
    workspace: "touch new.txt",
    home: 'touch "$HOME/state"',
  };
  write(root, {
    ...{ "app.pem": "dummy key", ".env": "dummy", "notes.txt": "", "data/laneway.db": "" },
    ...{ "data/workspaces/7/99/file": "", "data/homes/other/auth.json": "", "data/clones/8.git/HEAD": "" },
  });
  // Even a grant of the folder that holds them all leaves the secrets hidden.
  return { names: Object.keys(commands), lane: script(`setsid sleep 600 &\n${attempts(commands)}`, { paths: [root] }) };
}

test("a lane can restore, move, remove and compare files with git, on an index of its own", async () => {
  const commands = `set -e; echo spoilt > a.txt; git restore a.txt; git mv a.txt moved.txt; git rm -q b.txt
    git diff HEAD --name-status -M`;
  const world = await sandboxed(script(commands), { files: { "a.txt": "a\n", "b.txt": "b\n" } });
  const result = await world.run();
  expect(result).toMatchObject({ ending: "completed", report: { summary: "D\tb.txt\nR100\ta.txt\tmoved.txt" } });
  expect(world.show(result.checkpoint, "moved.txt")).not.toContain("spoilt");
});

test("a lane cannot read the App's key, write git config or outlive its run", async () => {
  const world = await sandboxed((root) => prying(root).lane);
  const result = await world.run();
  expect(result.report.summary?.split("\n")).toEqual(["git-log", "granted-read", "workspace", "home"]);
  expect(await processesOf(world.path)).toEqual([]);
});

test("the same lane can do all of it without the sandbox", async () => {
  const world = await createWorld((root) => prying(root).lane);
  expect((await world.run()).report.summary?.split("\n")).toEqual(prying(world.root).names);
});

test.for([
  ["the operator's home", homedir()],
  ["the temp folder", tmpdir()],
  ["/tmp", "/tmp"],
])("in %s, a lane sees its own program and nothing else", async ([, under]) => {
  const world = await sandboxed(
    (root) => {
      write(root, { "private.txt": "", "prefix/etc/npmrc": "", "prefix/lib/node_modules/helper/index.js": "" });
      const commands = { file: `cat ${root}/private.txt`, npmrc: `cat ${root}/prefix/etc/npmrc`, socket: '. "$1"' };
      const cli = join(root, "prefix/lib/node_modules/tool/cli.sh");
      mkdirSync(dirname(cli));
      writeFileSync(
        cli,
        `#!/bin/sh\ncat ${root}/prefix/lib/node_modules/helper/index.js && echo ran\n${attempts(commands)}`,
        { mode: 0o755 },
      );
      mkdirSync(join(root, "prefix/bin"));
      symlinkSync("../lib/node_modules/tool/cli.sh", join(root, "prefix/bin/tool"));
      return { agent: "command", command: ["./prefix/bin/tool", "./connect.sh"] };
    },
    { under },
  );
  writeFileSync(join(world.root, "connect.sh"), await listen({ path: join(world.root, "agent.sock") }));
  expect(await world.run()).toMatchObject({ ending: "completed", report: { summary: "ran" } });
});

test("links that an earlier run left in a `dir` workspace open nothing up", async () => {
  const world = await sandboxed((root) => {
    write(root, { "private/key": "", "private/lane.sh": "" });
    mkdirSync(join(root, "mine"));
    symlinkSync("../private", join(root, "mine", ".git"));
    symlinkSync("../private/lane.sh", join(root, "mine", "lane.sh"));
    const command = ["sh", "-c", attempts({ key: `cat ${root}/private/key`, own: "touch new" }), "./mine/lane.sh"];
    return { agent: "command", command, workspace: "dir", dir: "./mine" };
  });
  const result = await world.run({}, { workspace: { repositoryId: 7, key: "worker", kind: "dir" }, start: null });
  expect(result.report.summary).toBe("own");
});

test("a script can import from its own folder", async () => {
  const world = await sandboxed({ agent: "command", command: ["node", "./scripts/lane.mjs"] });
  write(world.root, { "scripts/lane.mjs": 'import "./say.mjs";', "scripts/say.mjs": 'console.log("imported");' });
  expect((await world.run()).report.summary).toBe("imported");
});

test("only checks lack the network, until it is granted", async () => {
  const connect = await listen({ host: "127.0.0.1", port: 0 });
  const world = await sandboxed(script(connect));
  expect((await world.run({}, { setup: { command: connect, timeoutMs: 60_000 } })).ending).toBe("completed");
  expect((await world.checks({ connect })).checks).toMatchObject([{ status: "failed" }]);

  const granted = await sandboxed(script("true"), {
    settings: () => ({ repositories: { "acme/shop": { network: true } } }),
  });
  expect((await granted.checks({ connect })).checks).toMatchObject([{ status: "passed" }]);
});

test("a check may write a granted cache, but not read the lane's login", async () => {
  const world = await sandboxed(script("true"), {
    settings: () => ({ repositories: { "acme/shop": { caches: ["./cache"] } } }),
  });
  write(world.root, { "data/homes/worker/auth.json": "" });
  const commands = {
    cache: `touch ${world.root}/cache/entry`,
    login: `cat ${world.root}/data/homes/worker/auth.json`,
    npm: "npm --version",
  };
  expect((await world.checks({ all: attempts(commands) })).checks[0].output).toBe("cache\nnpm");
  expect(readdirSync(join(world.root, "cache"))).toEqual(["entry"]);
});

test.for(["split", "review"] as const)("in mode %s the workspace and the inputs are read-only", async (mode) => {
  const commands = {
    edit: "touch new.txt",
    input: 'touch "$LANEWAY_INPUTS/nine/new"',
    read: 'cat "$LANEWAY_INPUTS/nine/notes"',
    result: 'echo > "$LANEWAY_RESULT"',
  };
  const world = await sandboxed(script(attempts(commands)));
  const workspace = { repositoryId: 7, key: "9", kind: "temporary" as const };
  write(world.workspaces.path(workspace), { notes: "" });
  expect((await world.run({ mode, reads: [{ name: "nine", workspace }] })).report.summary).toBe("read\nresult");
});

test("a stopped lane gets to tidy up", async () => {
  const world = await sandboxed(script("trap 'touch tidied; exit' TERM; touch ready; sleep 600 & wait"));
  const running = world.run();
  await world.untilWritten("ready");
  world.runner.stop("job-1", "stopped");
  expect(world.changed((await running).checkpoint)).toEqual(["ready", "tidied"]);
});

test.for(["interrupted", "completed"])("a sandboxed lane is recovered as %s after a crash", async (ending) => {
  const world = await sandboxed(script("touch ready; until [ -e go ]; do sleep 0.05; done; echo Finished."));
  const job = world.job();
  await crashWhen(world, job, () => existsSync(join(world.path, "ready")));
  expect(await processesOf(world.path)).not.toEqual([]);
  if (ending === "completed") {
    writeFileSync(join(world.path, "go"), "");
    await untilLaneExited(world, job);
  }

  const result = await world.runner.recover(job, world.listener);
  expect(result.ending).toBe(ending);
  expect(world.changed(result.checkpoint)).toContain("ready");
  expect(await processesOf(world.path)).toEqual([]);
});

test("a bubblewrap that is missing, fails or confines nothing is refused with the fix", async () => {
  const { root, config } = await sandboxed(script("true"));
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("PATH", root);
  await expect(createSandbox({ config, hidden: [] })).rejects.toThrow("apt install bubblewrap");

  writeFileSync(join(root, "bwrap"), "#!/bin/sh\necho 'No permissions' >&2; exit 1", { mode: 0o755 });
  await expect(createSandbox({ config, hidden: [] })).rejects.toThrow(
    /No permissions.*user namespaces.*sandbox: none/s,
  );

  writeFileSync(join(root, "bwrap"), '#!/bin/sh\nuntil [ "$1" = -- ]; do shift; done; shift; exec "$@"');
  await expect(createSandbox({ config, hidden: [] })).rejects.toThrow("a hidden file is readable");
});
