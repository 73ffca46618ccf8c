import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { listRuns } from "../../../src/reports/runs.ts";
import { readable } from "../../dashboard/serve.ts";
import { useStage } from "../../support/stage.ts";
import { launchChromium } from "./browser.ts";

const PATIENT = { timeout: 30_000 };

const stage = useStage({
  lanes: { coder: {}, critic: {}, notes: { workspace: "temporary" } },
  config: { dashboard: { enabled: true, port: 0 } },
});

function link(path: string) {
  const { url, token } = JSON.parse(readFileSync(join(stage.dataDir, "dashboard.json"), "utf8"));
  const address = new URL(path, url);
  address.searchParams.set("token", token);
  return address.href;
}

async function read(path: string) {
  return readable(await (await fetch(link(path))).text());
}

const CRITIC_CRASHES = `[ $LANEWAY_LANE = critic ] && { echo "Segmentation fault"; exit 3; }`;

test("a card's page follows a retry, ticks while the lane is quiet, and explains the run that passed", async () => {
  const repo = await stage.repo({
    config: { checks: { test: 'for file in test/*.sh; do sh -e "$file" || exit; done' } },
    files: { "old.txt": "one\ntwo\nthree\nfour\n", "run.sh": "echo run\n", "test/old.sh": "true\n" },
  });
  const script = `${CRITIC_CRASHES}
    [ $CALL = 1 ] && { echo "first try"; hold first; exit 1; }
    echo "second try"; hold second
    mv old.txt new.txt; echo five >> new.txt; chmod +x run.sh; echo "test -x run.sh" > test/run.sh
    for number in $(seq 58); do echo $number > part-$number.txt; done`;
  const card = await repo.issue({ script, lane: "coder" });
  const path = `/cards/${repo.fullName}/${card.number}`;
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const [following, pinned] = await Promise.all([browser.newPage(), browser.newPage()]);
  const logOf = (page) => () => page.getByRole("region", { name: "Log", exact: true }).textContent();

  await card.holding("first");
  await following.goto(link(path));
  await following.getByRole("link", { name: "Log", exact: true }).click();
  await pinned.goto(link(path));
  await pinned.getByRole("link", { name: /attempt 1/ }).click();
  const clock = following.locator(".timeline .running .spent");
  const before = await clock.textContent();
  await expect.poll(() => clock.textContent(), PATIENT).not.toBe(before);

  card.release("first");
  await expect.poll(logOf(following), PATIENT).toMatch(/^(?!.*first try).*second try/s);
  await pinned.getByText("This is an earlier run").waitFor();
  expect(await logOf(pinned)()).toMatch(/^(?!.*second try).*first try/s);

  card.release("second");
  expect((await card.handsOff()).text).toContain("`run.sh` (`100644 → 100755`)");
  await following.locator(".log b", { hasText: "Test proof" }).waitFor();
  expect(await logOf(following)()).toMatch(
    /== Agent \(coder\).*== Checks: .*== Test proof: .* should fail here ==\n[^=]*Check test without the change: failed/s,
  );
  const handoff = await read(path);
  expect(handoff).toMatch(
    /Fetch .* Agent coder .* Checks test passed .* Test proof test failed, as it should.* Push .* Pull request .* in 61 files/,
  );
  for (const page of [handoff, await read(`${path}?view=diff`)]) {
    expect(page).toMatch(/old\.txt → new\.txt renamed \+1 −0.* run\.sh mode 100644 → 100755 test\/run\.sh added/);
    expect(page.match(/part-\d+\.txt/g)).toHaveLength(58);
  }

  await card.say("/lane review critic");
  await card.handsOff(2);
  expect(await read(path)).toMatch(/review, attempt 1 critic Failed .* Second opinion critic .*status 3/);
});

test("a race entry that crashed, a temporary workspace's files, and the hour's writes after a restart", async () => {
  const repo = await stage.repo();
  const race = await repo.issue({ script: `${CRITIC_CRASHES}\necho hello > greeting.txt` });
  await race.say("/lane race critic coder");
  const notes = await repo.issue({ script: "echo findings > report.md", lane: "notes" });
  await Promise.all([race.handsOff(), notes.handsOff()]);

  const [crashed] = stage.inStore((store) => listRuns(store, { lane: "critic", outcome: "failed", limit: 1 }, 0));
  expect(crashed).toMatchObject({
    lane: "coder",
    outcome: "changed",
    otherLanes: [{ lane: "critic", purpose: "race" }],
  });
  expect(await read(`/cards/${repo.fullName}/${race.number}`)).toContain("with critic (race) Failed");
  for (const view of ["handoff", "diff"])
    expect(await read(`/cards/${repo.fullName}/${notes.number}?view=${view}`)).toContain("not in git report.md 9 B");

  const countWrites = async () => Number(/Writes in the last hour (\d+)/.exec(await read("/lanes"))?.[1]);
  const writes = await countWrites();
  expect(writes).toBeGreaterThan(10);
  await stage.stop();
  await stage.start();
  await expect.poll(countWrites, PATIENT).toBeGreaterThanOrEqual(writes);
});
