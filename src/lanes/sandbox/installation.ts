import { basename, dirname, join, sep } from "node:path";
import { isWithin, realPaths } from "./policy.ts";

/** What a program in a `bin` folder loads from beside it. Not `etc` or `share`, where people's settings are. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include", "pyvenv.cfg"];

/** The paths that a program or script needs in order to run, short of any folder that holds something hidden. */
export function installationOf(program: string, hidden: string[]): string[] {
  const [real] = realPaths([program]);
  if (real === undefined || hidden.includes(real)) return [];
  const harmless = surroundingsOf(real).filter((folder) => !hidden.some((path) => isWithin(path, folder)));
  // npm and nvm keep a program's fellows, such as `npx`, as links in the folder where it was found.
  const fellows = basename(dirname(program)) === "bin" ? [dirname(program)] : [];
  return [program, ...harmless, ...fellows];
}

function surroundingsOf(file: string): string[] {
  const modules = `${sep}node_modules${sep}`;
  if (file.includes(modules)) return [file.slice(0, file.indexOf(modules) + modules.length - 1)];

  const folder = dirname(file);
  if (basename(folder) === "shims") return [dirname(folder)];
  if (basename(folder) === "bin") return [folder, ...BESIDE_BIN.map((name) => join(dirname(folder), name))];
  return [folder];
}
