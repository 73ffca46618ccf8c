import { Command } from "commander";
import { messageOf } from "../errors.ts";
import { type Fault, FaultError } from "../faults.ts";
import type { Finding } from "../setup/doctor/index.ts";
import {
  type ConfigOptions,
  configOption,
  type JsonOptions,
  jsonOption,
  parseRepositoryName,
  printJson,
} from "./options.ts";
import type { Style } from "./terminal.ts";

interface DoctorOptions extends ConfigOptions, JsonOptions {
  try?: string;
}

const STYLES: Record<Finding["status"], Style> = { ok: "green", warning: "yellow", failed: "red" };
const MARGIN = " ".repeat("warning  ".length);

async function printFinding(finding: Finding): Promise<void> {
  const { paint } = await import("./terminal.ts");
  const fix = finding.status === "ok" ? "" : `\nFix: ${finding.fix}`;
  const text = paint("reset", `${finding.message}${fix}`).replaceAll("\n", `\n${MARGIN}`);
  console.log(
    `${paint(STYLES[finding.status], finding.status.padEnd(MARGIN.length))}${paint("bold", finding.check)}: ${text}`,
  );
}

function describeFault(check: string, { why, next }: Fault): Finding {
  return { check, status: "failed", message: why, fix: next };
}

/** What the running App has met, which no check from outside would find. */
async function listRecordedProblems(configFile: string): Promise<Finding[]> {
  const { loadOperatorConfig } = await import("../config/load.ts");
  const { listProblems } = await import("../reports/problems.ts");
  const { openCurrentStore } = await import("../store/index.ts");
  const { readFaults } = await import("../reports/health.ts");
  const config = loadOperatorConfig(configFile);
  const store = openCurrentStore(config.dataDir);
  if (!store) return [];
  try {
    store.check({ whole: true });
    const problems = listProblems(store).map(
      ({ subject, why, next }): Finding => ({ check: subject, status: "warning", message: why, fix: next }),
    );
    const sound: Finding = { check: "store", status: "ok", message: `${store.file} is sound.` };
    return [sound, ...readFaults(store, config).map((fault) => describeFault("health", fault)), ...problems];
  } finally {
    store.close();
  }
}

async function* examineAll(configFile: string): AsyncGenerator<Finding> {
  const { diagnose } = await import("../setup/doctor/index.ts");
  const { machine } = await import("./machine.ts");
  let hasConfig = false;
  for await (const finding of diagnose(configFile, machine)) {
    hasConfig ||= finding.check === "config" && finding.status === "ok";
    yield finding;
  }
  const { examineServer } = await import("./doctor-server.ts");
  yield* examineServer(configFile, hasConfig);
  if (!hasConfig) return;
  const fix = "Check that this user can read laneway.db in the data folder, or restore a backup of it.";
  yield* await listRecordedProblems(configFile).catch((error): Finding[] => [
    error instanceof FaultError
      ? describeFault("store", error.fault)
      : { check: "store", status: "failed", message: messageOf(error), fix },
  ]);
}

async function* tryOne({ config, json }: DoctorOptions, repository: string): AsyncGenerator<Finding> {
  const { stripControls } = await import("../reports/text.ts");
  const { tryRepository } = await import("./doctor-try.ts");
  try {
    yield* await tryRepository(config, repository, (text) => json || process.stderr.write(stripControls(text)));
  } catch (error) {
    const fix = 'Correct that, then try again. "laneway doctor" checks the machine and the App.';
    yield { check: repository, status: "failed", message: messageOf(error), fix };
  }
}

async function doctor(options: DoctorOptions): Promise<void> {
  const findings: Finding[] = [];
  for await (const finding of options.try ? tryOne(options, options.try) : examineAll(options.config)) {
    findings.push(finding);
    if (!options.json) await printFinding(finding);
  }

  const failures = findings.filter((finding) => finding.status === "failed");
  if (options.json) printJson({ healthy: failures.length === 0, findings });
  if (failures.length > 0) throw new Error(`These checks failed: ${failures.map(({ check }) => check).join(", ")}.`);
}

export function createDoctorCommand(): Command {
  return new Command("doctor")
    .description("check this machine, the App and its repositories, and say how to fix what is wrong")
    .option("--try <owner/name>", "run that repository's prepare, setup and checks instead", parseRepositoryName)
    .addOption(configOption())
    .addOption(jsonOption())
    .action(doctor);
}
