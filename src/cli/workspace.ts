import { Command } from "commander";
import {
  type CardArgument,
  type ConfigOptions,
  configOption,
  type JsonOptions,
  jsonOption,
  parseCardName,
  printJson,
} from "./options.ts";

interface WorkspaceOptions extends ConfigOptions, JsonOptions {
  name?: string;
}

export function createWorkspaceCommand(): Command {
  return new Command("workspace")
    .description("find, list, copy or link the folder that holds a card's work")
    .addCommand(onCard("path", "print where the folder is").action(showPath))
    .addCommand(onCard("ls", "list its files, leaving out .git").action(list))
    .addCommand(
      onCard("cp", "copy its files, leaving out .git, so that you still have them after it is deleted")
        .argument("[destination]", "a new or empty folder (default: REPO-N)")
        .action(copy),
    )
    .addCommand(
      onCard("link", "make a symbolic link to it; the link does not keep it from being deleted")
        .argument("[destination]", "the link to make (default: REPO-N)")
        .action(link),
    );
}

function onCard(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .argument("<card>", "OWNER/REPO#N", parseCardName)
    .option("--name <name>", "which of the card's workspaces, where it has several (default: the latest)")
    .addOption(jsonOption())
    .addOption(configOption());
}

async function showPath(card: CardArgument, options: WorkspaceOptions): Promise<void> {
  const { findWorkspace } = await import("./workspace-folder.ts");
  const found = await findWorkspace(card, options);
  if (options.json) printJson(found);
  else console.log(found.path);
}

async function list(card: CardArgument, options: WorkspaceOptions): Promise<void> {
  const { findWorkspace, filesIn } = await import("./workspace-folder.ts");
  const { formatBytes } = await import("../reports/figures.ts");
  const { printPlainJson, widest } = await import("./terminal.ts");
  const { stripControls } = await import("../reports/text.ts");
  const files = await filesIn((await findWorkspace(card, options)).path);
  if (options.json) return printPlainJson(files);
  const width = widest(files.map(({ bytes }) => formatBytes(bytes)));
  const lines = files.map(({ path, bytes }) => `${formatBytes(bytes).padEnd(width)}  ${path}`);
  console.log(stripControls(lines.join("\n")) || "No files.");
}

async function copy(card: CardArgument, destination: string | undefined, options: WorkspaceOptions): Promise<void> {
  const { copyFiles, findWorkspace } = await import("./workspace-folder.ts");
  const { path } = await findWorkspace(card, options);
  report(await copyFiles(path, destination ?? defaultName(card)), options);
}

async function link(card: CardArgument, destination: string | undefined, options: WorkspaceOptions): Promise<void> {
  const { findWorkspace, linkTo } = await import("./workspace-folder.ts");
  const { path } = await findWorkspace(card, options);
  report(await linkTo(path, destination ?? defaultName(card)), options);
}

function defaultName({ repository, number }: CardArgument): string {
  return `${repository.split("/")[1]}-${number}`;
}

function report(path: string, options: JsonOptions): void {
  if (options.json) printJson({ path });
  else console.log(path);
}
