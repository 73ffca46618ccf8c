import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export type OutputStream = "stdout" | "stderr";

/** Enough of the end of each stream to hold an agent's final event. */
const KEPT_BYTES = 2 * 1024 * 1024;

/**
 * The shell script between Laneway and each program, which outlives a crash of Laneway. It passes the output on,
 * and leaves the end of it and the exit status in a folder. Descriptor 3 tells Laneway the status at once, even if the
 * program's children still hold the pipes. Descriptor 7 is only held open, which keeps the gateway running.
 */
const WRAPPER_SCRIPT = `
folder=$1; shift
exec 4>&1
survive() { trap : HUP INT TERM; }
run() {
  survive
  "$@" <"$folder/stdin" 3>&- 4>&- 5>&- 7>&-
  status=$?
  echo $status 2>/dev/null 1<>"$folder/status"
  echo $status >&3
}
keep() {
  trap '' HUP INT TERM PIPE
  command -p tee /dev/fd/6 6>&1 >&"$2" 2>/dev/null | command -p tail -c ${KEPT_BYTES} >"$folder/$1"
}
survive
{ survive; run "$@" 2>&1 >&5 | keep stderr 2; } 5>&1 | keep stdout 4
kill -s KILL 0
`;

/** The arguments for `sh` that run a command under the wrapper script. It must lead a process group of its own. */
export function buildWrapperArguments(folder: string, command: string[]): string[] {
  return ["-c", WRAPPER_SCRIPT, "laneway-wrapper", folder, ...command];
}

/** The wrapper script writes over this, which most file systems allow when they are full. */
export function reserveExitStatus(folder: string): void {
  writeFileSync(join(folder, "status"), " ");
}

/** Null while the program runs, and if its wrapper script was killed first. */
export function readExitStatus(folder: string): number | null {
  const text = readWrapperFile(folder, "status");
  return text.endsWith("\n") ? Number(text) : null;
}

export function readWrapperFile(folder: string, name: OutputStream | "status"): string {
  try {
    return readFileSync(join(folder, name), "utf8");
  } catch {
    return "";
  }
}

/** Whether a shell reports this status for a program that was hung up on, interrupted, killed or terminated. */
export function diedBySignal(status: number | null): boolean {
  return status === null || [129, 130, 137, 143].includes(status);
}
