import { basename, dirname, join, sep } from "node:path";
import { isWithin, realPaths } from "./policy.ts";

/** What a program in a `bin` folder loads from beside it. Not `etc` or `share`, where people's settings are. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include", "pyvenv.cfg"];

/** The paths that a program or script needs in order to run, short of any folder that holds something hidden. */
export function installationOf(program: string, hidden: string[]): string[] {
  const [real] = realPaths([program]);
  if (real === undefined || hidden.includes(real)) return [];
  // A link in a `bin` folder has its own surroundings: `npx` beside `npm`, or a Python environment's packages.
  const places = basename(dirname(program)) === "bin" ? [real, program] : [real];
  const harmless = places.flatMap(surroundingsOf).filter((folder) => !hidden.some((path) => isWithin(path, folder)));
  return [program, ...harmless];
}

function surroundingsOf(file: string): string[] {
  const modules = `${sep}node_modules${sep}`;
  if (file.includes(modules)) return [file.slice(0, file.indexOf(modules) + modules.length - 1)];

  const folder = dirname(file);
  if (basename(folder) === "shims") return [dirname(folder)];
  if (basename(folder) === "bin") return [folder, ...BESIDE_BIN.map((name) => join(dirname(folder), name))];
  return [folder];
}
