import { setPriority } from "node:os";
import { findDamage } from "./integrity.ts";

// Prints what is wrong with the store that it is given, or nothing.

const LOWEST_PRIORITY = 19;

setPriority(LOWEST_PRIORITY);
process.stdout.write(findDamage(process.argv[2] ?? "") ?? "");
