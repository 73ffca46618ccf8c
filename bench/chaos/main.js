import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { runChaos } from "./chaos.js";
import { Site } from "./site.js";
import { STORIES } from "./stories.js";

const SHOWN_BREACHES = 10;

function atLeast(least) {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Write a whole number, ${least} or more.`);
  };
}

function print({ breaches, ...figures }) {
  for (const [name, value] of Object.entries(figures)) {
    const parts =
      typeof value === "object" ? Object.entries(value).map(([part, count]) => `${part}: ${count}`) : [value];
    console.log(`${name.padEnd(13)} ${parts.join(", ")}`);
  }
  console.log();
  for (const [promise, found] of Object.entries(breaches)) {
    console.log(found.length === 0 ? `ok    ${promise}` : `FAIL  ${promise} (${found.length})`);
    for (const breach of found.slice(0, SHOWN_BREACHES)) console.log(`        ${breach}`);
  }
}

const options = new Command("npm run chaos --")
  .description("drive the built product through kills and GitHub's faults, then check its promises")
  .option("--seed <n>", "decides the stories, the mishaps and the faults", atLeast(0), 1)
  .option("--cards <n>", "how many issues people open", atLeast(1), 200)
  .addOption(
    new Option("--first <stories...>", "tell these stories before any that the seed picks")
      .choices(STORIES.map(({ tell }) => tell.name))
      .default([]),
  )
  .option("--scheduled <n>", "how many issues a schedule opens meanwhile; by default one for 20 cards", atLeast(0))
  .option("--workers <n>", "run lanes on this many workers; needs redis-server", atLeast(0), 0)
  .option("--mishap-every <calls>", "the mean number of API calls between mishaps", atLeast(1), 300)
  .option("--patience <seconds>", "how long people wait for a card while Laneway writes nothing", atLeast(1), 90)
  .option(
    "--dist <folder>",
    "the build to test",
    (folder) => resolve(folder),
    resolve(import.meta.dirname, "../../dist"),
  )
  .option("--no-full-disk", "never fill a disk, which needs Linux and user namespaces")
  .option("--json", "print JSON")
  .parse()
  .opts();

const folder = realpathSync(mkdtempSync(join(tmpdir(), "laneway-chaos-")));
const site = new Site({ folder, ...options });
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => site.close().finally(() => process.exit(1)));

let passed = false;
try {
  await site.open(options);
  const result = await runChaos(site, options);
  if (options.json) console.log(JSON.stringify(result, null, 2));
  else print(result);
  passed = Object.values(result.breaches).every((found) => found.length === 0);
} catch (error) {
  console.error(error);
}
await site.close();
if (!passed) site.keepData();
if (passed) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
else console.error(`\nThe logs, the data folders and the lanes' journals are in ${folder}`);
process.exit(passed ? 0 : 1);
