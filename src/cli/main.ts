#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { createBackupCommand } from "./backup.ts";
import { createBoardCommand } from "./board.ts";
import { createDashboardCommand } from "./dashboard.ts";
import { createDemoCommand } from "./demo.ts";
import { createDoctorCommand } from "./doctor.ts";
import { createExplainCommand } from "./explain.ts";
import { createGcCommand } from "./gc.ts";
import { createInitCommand } from "./init.ts";
import { createLoginCommand } from "./login.ts";
import { createLogsCommand } from "./logs.ts";
import { createPauseCommand, createResumeCommand } from "./pause.ts";
import { createRepairCommand } from "./repair.ts";
import { createReportCommand } from "./report.ts";
import { createRunsCommand } from "./runs.ts";
import { createSimulateCommand } from "./simulate.ts";
import { createStartCommand } from "./start.ts";
import { createValidateCommand } from "./validate.ts";
import { createVerifyCommand } from "./verify.ts";
import { createWorkerCommand } from "./worker.ts";
import { createWorkspaceCommand } from "./workspace.ts";

/** These come from a fault in Laneway, so their stack is worth showing. Any other error carries its cause and fix. */
const BUGS = [TypeError, RangeError, ReferenceError, SyntaxError];

/** By their last word, so `init` is also `board init`. */
const ONLINE_COMMANDS = ["init", "doctor", "verify", "start", "worker"];

function describeFailure(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if ("code" in error && error.code === "ENOSPC")
    return `The disk is full (${error.message}). Free some space on it, and try again.`;
  // Only the commands that take --port leave this one unexplained.
  if ("syscall" in error && error.syscall === "listen") return `${error.message}. Choose another with --port.`;
  return BUGS.some((kind) => error instanceof kind) ? (error.stack ?? error.message) : error.message;
}

const { version, description } = createRequire(import.meta.url)("../../package.json");
const program = new Command("laneway").description(description).version(version);

program.addCommand(createDemoCommand());
program.addCommand(createInitCommand());
program.addCommand(createDoctorCommand());
program.addCommand(createVerifyCommand());
program.addCommand(createLoginCommand());
program.addCommand(createStartCommand());
program.addCommand(createWorkerCommand());
program.addCommand(createBoardCommand());
program.addCommand(createExplainCommand());
program.addCommand(createRunsCommand());
program.addCommand(createLogsCommand());
program.addCommand(createPauseCommand());
program.addCommand(createResumeCommand());
program.addCommand(createReportCommand());
program.addCommand(createDashboardCommand());
program.addCommand(createWorkspaceCommand());
program.addCommand(createGcCommand());
program.addCommand(createBackupCommand());
program.addCommand(createRepairCommand());
program.addCommand(createValidateCommand());
program.addCommand(createSimulateCommand());

// Loading the proxy's agent takes time, so the commands that never leave this machine go without it.
program.hook("preAction", async (_, command) => {
  if (ONLINE_COMMANDS.includes(command.name())) (await import("../proxy.ts")).useProxyVariables();
});

// A reader such as `head` may close the pipe before everything is written.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(`error: ${describeFailure(error)}\n`, () => process.exit(1));
}
