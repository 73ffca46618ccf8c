import { readdirSync, readFileSync } from "node:fs";
import { execa } from "execa";

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** The value of the variable that was asked for, as the process was started with it. */
  value: string | undefined;
}

/** The machine's live processes. The variable's values may not contain spaces. */
export async function listProcesses(variable: string): Promise<ProcessEntry[]> {
  return process.platform === "linux" ? listFromProc(variable) : listFromPs(variable);
}

/** Slim Linux images have no `ps`. */
function listFromProc(variable: string): ProcessEntry[] {
  const assignment = new RegExp(`(?:^|\0)${variable}=([^\0]*)`);
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return pids.flatMap((pid) => {
    const stat = readProc(pid, "stat");
    const [state, parent, group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (stat === "" || state === "Z") return [];
    const value = assignment.exec(readProc(pid, "environ"))?.[1];
    return [{ pid: Number(pid), parent: Number(parent), group: Number(group), value }];
  });
}

function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    // It has ended, or is another user's.
    return "";
  }
}

async function listFromPs(variable: string): Promise<ProcessEntry[]> {
  const assignment = new RegExp(`.* ${variable}=(\\S*)`);
  const { stdout } = await execa("/bin/ps", ["-axEww", "-o", "pid=,ppid=,pgid=,state=,command="], { lines: true });
  return stdout.flatMap((line) => {
    const [pid, parent, group, state] = line.trim().split(/\s+/, 4);
    if (state === undefined || state.startsWith("Z")) return [];
    return [{ pid: Number(pid), parent: Number(parent), group: Number(group), value: assignment.exec(line)?.[1] }];
  });
}
