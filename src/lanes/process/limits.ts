import { randomUUID } from "node:crypto";
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hasLimitedLane, type LaneLimits, type OperatorConfig } from "../../config/operator.ts";
import { messageOf } from "../../errors.ts";

// Limits are those of a Linux control group. Resource limits would not do: they count the address space that Node and
// browsers only reserve, they hold for each process alone, and root is exempt from the one on processes.

const MOUNT = "/sys/fs/cgroup";
const CONTROLLERS = ["memory", "pids"];
/** A group that shares out memory can hold no processes itself, so Laneway's move into this one below it. */
const OWN_GROUP = "laneway";
const STEP_PREFIX = "laneway-step-";
/** A sandbox's processes are killed when it ends, and stay in their group until the kernel is done with them. */
const EXIT_MS = 10_000;
const POLL_MS = 20;
const MEGABYTE = 1024 * 1024;
const FIX =
  "Run Laneway with deploy/laneway.service, or with `systemd-run --user --scope --property Delegate=yes laneway start`, " +
  'or remove `limits` from its lanes. See "Memory and processes" in docs/security.md.';

/** The control group of one program and all that it starts. */
export class ControlGroup {
  readonly #path = join(findParentGroup(), STEP_PREFIX + randomUUID());

  constructor(private readonly limits: LaneLimits) {
    const { memoryMb, processes } = limits;
    mkdirSync(this.#path);
    if (processes !== undefined) this.#set("pids.max", processes);
    if (memoryMb === undefined) return;
    this.#set("memory.max", memoryMb * MEGABYTE);
    // A kernel without swap has no such file.
    if (existsSync(join(this.#path, "memory.swap.max"))) this.#set("memory.swap.max", 0);
  }

  /** The command that joins the group and then runs `command`. */
  wrap(command: string[]): string[] {
    return ["/bin/sh", "-c", 'echo $$ >"$1/cgroup.procs" && shift && exec "$@"', "laneway", this.#path, ...command];
  }

  /** Removes the group, and says which limits were reached: a build that the kernel killed cannot say why. */
  async close(): Promise<string[]> {
    const { memoryMb, processes } = this.limits;
    const wasKilled = memoryMb !== undefined && /^oom_kill [1-9]/m.test(this.#get("memory.events"));
    const wasRefused = processes !== undefined && /^max [1-9]/m.test(this.#get("pids.events"));
    for (let waited = 0; !removeIfEmpty(this.#path) && waited < EXIT_MS; waited += POLL_MS) await sleep(POLL_MS);
    return [
      ...(wasKilled ? [`A process was killed at the lane's limit of ${memoryMb} MB of memory (limits.memoryMb).`] : []),
      ...(wasRefused ? [`The lane's limit of ${processes} processes and threads was reached (limits.processes).`] : []),
    ];
  }

  #get(file: string): string {
    return readFileSync(join(this.#path, file), "utf8");
  }

  #set(file: string, value: number): void {
    writeFileSync(join(this.#path, file), String(value));
  }
}

/** Throws, with the cause and the fix, unless this process could enforce limits. It changes nothing. */
export function checkLimits(): void {
  explainFailure(() => {
    const parent = findParentGroup();
    const offered = readFileSync(join(parent, "cgroup.controllers"), "utf8").split(/\s/);
    const missing = CONTROLLERS.filter((name) => !offered.includes(name));
    if (missing.length > 0) throw new Error(`${parent} has no ${missing.join(" or ")} controller`);
    accessSync(join(parent, "cgroup.subtree_control"), constants.W_OK);
  });
}

/** Readies Laneway's control group, if a lane has limits. Throws, with the cause and the fix, where it cannot. */
export function enableLimits(config: OperatorConfig): void {
  if (!hasLimitedLane(config)) return;
  checkLimits();
  explainFailure(() => {
    const parent = findParentGroup();
    // Only the machine's root group has no type, and it may hold processes.
    if (existsSync(join(parent, "cgroup.type"))) moveProcesses(parent, join(parent, OWN_GROUP));
    writeFileSync(join(parent, "cgroup.subtree_control"), CONTROLLERS.map((name) => `+${name}`).join(" "));
    const leftByCrash = readdirSync(parent).filter((name) => name.startsWith(STEP_PREFIX));
    for (const name of leftByCrash) removeIfEmpty(join(parent, name));
  });
}

function explainFailure(act: () => void): void {
  try {
    act();
  } catch (cause) {
    throw new Error(`A lane has limits that cannot be enforced here: ${messageOf(cause)}.\n${FIX}`, { cause });
  }
}

/** The group that Laneway was started in. */
function findParentGroup(): string {
  if (!existsSync(join(MOUNT, "cgroup.controllers"))) throw new Error("they need Linux with cgroup v2");
  const own = join(MOUNT, /^0::(.*)/m.exec(readFileSync("/proc/self/cgroup", "utf8"))?.[1] ?? "");
  return basename(own) === OWN_GROUP ? dirname(own) : own;
}

function moveProcesses(from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  for (const pid of readFileSync(join(from, "cgroup.procs"), "utf8").match(/\d+/g) ?? []) {
    try {
      writeFileSync(join(to, "cgroup.procs"), pid);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
    }
  }
}

/** False while a process is in it. The next start removes what is left. */
function removeIfEmpty(group: string): boolean {
  try {
    rmdirSync(group);
    return true;
  } catch {
    return false;
  }
}
