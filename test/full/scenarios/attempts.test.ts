import { describe, expect, test } from "vitest";
import { useStage } from "../../support/stage.ts";

const stage = useStage({
  lanes: {
    coder: {},
    junior: { escalateTo: "senior" },
    senior: { escalateTo: "coder" },
    hasty: { timeout: "3s", sizes: { large: { timeout: "2m" } } },
    patient: { sizes: { small: { idleTimeout: "3s" } } },
    watchful: { idleTimeout: "4s" },
    metered: { fallback: "coder", rateLimitPause: "1h" },
    limited: { rateLimitPause: "8s" },
    missing: { command: ["./no-such-agent"] },
  },
  config: { github: { progressEvery: "2s" } },
});

const attemptsOf = (card) => card.calls().map(({ env }) => `${env.LANEWAY_LANE} ${env.LANEWAY_ATTEMPT}`);

describe("attempts", () => {
  test("the second starts from the first one's files, and is told what went wrong", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({
      script: `echo "part $CALL" >> work.txt; [ $CALL = 2 ] || { echo "the compiler crashed" >&2; exit 3; }`,
      lane: "coder",
    });

    const handoff = await card.handsOff();
    expect(handoff).toMatchObject({ outcome: "changed", attempt: 2, earlierAttempts: [{ outcome: "failed" }] });
    expect(await repo.file("work.txt", handoff.branch)).toBe("part 1\npart 2\n");
    expect(card.calls()[1].task).toMatch(/attempt 1: failed.*the compiler crashed/s);
    expect(await repo.call(`GET /pulls/${handoff.pullRequest}/commits`)).toHaveLength(1);
  });

  test("after two the card is blocked, with the partial work linked and the advice to split it", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({ script: `echo "part $CALL" >> work.txt; exit 1`, lane: "coder" });

    const handoff = await card.handsOff(1, "blocked");
    expect(handoff).toMatchObject({ outcome: "failed", attempt: 2, pullRequest: null });
    expect(handoff.text).toContain(`/tree/${handoff.branch})`);
    expect(await repo.file("work.txt", handoff.branch)).toBe("part 1\npart 2\n");
    expect(await card.status()).toContain("/lane split");
    expect(attemptsOf(card)).toEqual(["coder 1", "coder 2"]);
    expect(await repo.pulls()).toEqual([]);

    card.script("echo finished >> work.txt");
    await card.say("/lane retry");
    expect(await card.handsOff(2)).toMatchObject({ attempt: 1, changedFiles: [{ added: 3 }] });
  });

  test("`escalateTo` takes over the work after two", async () => {
    const repo = await stage.repo();
    const script = `echo $LANEWAY_LANE >> work.txt; [ $LANEWAY_LANE = senior ]`;
    const card = await repo.issue({ script, lane: "junior" });

    const handoff = await card.handsOff();
    expect(handoff).toMatchObject({ lane: "senior", attempt: 3 });
    expect(handoff.text).toContain("Attempt 2, on lane `junior`: failed");
    expect(await repo.file("work.txt", handoff.branch)).toBe("junior\njunior\nsenior\n");
  });

  test("an escalation that fails is the end, even if that lane escalates too", async () => {
    const card = await (await stage.repo()).issue({ script: "exit 1", lane: "junior" });

    expect(await card.handsOff(1, "blocked")).toMatchObject({ outcome: "failed", lane: "senior", branch: null });
    expect(attemptsOf(card)).toEqual(["junior 1", "junior 2", "senior 3"]);
  });
});

describe.concurrent("deadlines", () => {
  const hangsOnce = `if [ $CALL = 1 ]; then echo begun > work.txt; sleep 600; fi`;

  test("a lane that runs out of time keeps its work for the second attempt", async () => {
    const card = await (await stage.repo()).issue({ script: hangsOnce, lane: "hasty" });

    expect(await card.handsOff()).toMatchObject({
      changedFiles: [{ path: "work.txt" }],
      earlierAttempts: [{ outcome: "timed-out" }],
    });
  });

  test("a size label chooses the total deadline, and of two the larger counts", async () => {
    const repo = await stage.repo();
    const labels = ["size:small", "Size: Large"];
    const card = await repo.issue({ script: "sleep 5; echo done > work.txt", labels, lane: "hasty" });

    expect(await card.handsOff()).toMatchObject({ outcome: "changed", attempt: 1 });
  });

  test("a size label chooses the idle deadline, and scales a total one that is not set", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({ script: hangsOnce, labels: ["size:small"], lane: "patient" });

    const { runId, earlierAttempts } = await card.handsOff();
    expect(earlierAttempts).toMatchObject([{ outcome: "timed-out" }]);
    expect(stage.inStore((store) => store.runs.get(runId)).inputs.laneSettings.patient.timeoutMs).toBe(15 * 60_000);
  });

  test("a silent lane that changes files is not idle", async () => {
    const script = "for step in 1 2 3 4 5 6 7; do echo $step >> work.txt; sleep 1; done";
    const card = await (await stage.repo()).issue({ script, lane: "watchful" });

    expect(await card.handsOff()).toMatchObject({ attempt: 1, changedFiles: [{ added: 7 }] });
  });
});

test("the status comment shows time and activity, and a talkative lane causes no more edits", async () => {
  const repo = await stage.repo();
  const script = `(for line in $(seq 6000); do echo "compiling $line"; sleep 0.05; done) & hold; echo done > work.txt`;
  const card = await repo.issue({ script, lane: "coder" });
  const edits = async () => {
    const requests = await (await fetch(`${stage.github.info.apiUrl}/_simulator/requests`)).json();
    return requests.filter(({ method, path }) => method === "PATCH" && path.includes(`${repo.name}/issues/comments`));
  };

  await card.says(
    /Running for \d+ s.* Phase: the agent is working\.\nLast activity \d+ s before that: `compiling \d+`/,
  );
  const [before, since] = [(await edits()).length, Date.now()];
  await card.says(/Running for (1\d|[2-9]\d) s/);
  const made = (await edits()).length - before;
  expect(made).toBeLessThanOrEqual(1 + Math.ceil((Date.now() - since) / 2000));

  card.release();
  await card.handsOff();
  expect(await card.status()).not.toContain("Running for");
});

describe.concurrent("a lane's own trouble", () => {
  test("a rate limit hands the work to the fallback, which also takes the next card", async () => {
    const repo = await stage.repo();
    repo.script(`echo $LANEWAY_LANE >> "work-$LANEWAY_ISSUE.txt"; [ $LANEWAY_LANE = coder ] || exit 75`);
    const card = await repo.issue({ lane: "metered" });

    const handoff = await card.handsOff();
    expect(handoff).toMatchObject({ lane: "coder", attempt: 1, failedOverFrom: ["metered"] });
    expect(handoff.text).toContain("Lane `metered` was paused, so `coder` carried on");
    expect(await repo.file("work-1.txt", handoff.branch)).toBe("metered\ncoder\n");

    const next = await repo.issue({ lane: "metered" });
    expect(await next.handsOff()).toMatchObject({ lane: "coder", failedOverFrom: ["metered"] });
    expect(attemptsOf(next)).toEqual(["coder 1"]);
  });

  test("without a fallback the lane pauses, says until when, and carries on at no cost in attempts", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({ script: `echo $CALL >> work.txt; [ $CALL = 2 ] || exit 75`, lane: "limited" });
    const later = await repo.issue();

    await card.says(/Lane `limited` is paused.*ends by itself at \d{4}-.* UTC/s);
    await later.label("lane:limited");
    await later.says("Lane `limited` is paused");
    expect(later.calls()).toEqual([]);

    expect(await card.handsOff()).toMatchObject({ attempt: 1, changedFiles: [{ added: 2 }] });
    expect(attemptsOf(card)).toEqual(["limited 1", "limited 1"]);
    await later.handsOff();
  });

  test("a missing program pauses the lane with the fix, and the card can still be stopped", async () => {
    const card = await (await stage.repo()).issue({ lane: "missing" });

    expect(await card.says("laneway resume missing")).toMatch(/no-such-agent/);
    await card.reaches("ready");
    await card.say("/lane stop");
    await card.reaches("blocked");
    expect(await card.status()).toContain("stopped it");
  });
});
