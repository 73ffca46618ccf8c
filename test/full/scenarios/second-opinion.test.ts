import { describe, expect, test } from "vitest";
import { useStage } from "../../support/stage.ts";

const stage = useStage({
  lanes: {
    coder: {},
    critic: {},
    busy: { concurrency: 1 },
    spent: { rateLimitPause: "1h" },
    metered: { rateLimitPause: "1h", fallback: "critic" },
  },
});

const BODY = "Greet people.\n\n## Done when\n- It says hello\n- It says goodbye\n- It is documented";
const WRITE = `echo "hello $CALL" > greeting.txt`;

const reports = (report) => `report '${JSON.stringify(report)}'`;
const modesOf = (card) => card.calls().map(({ env }) => `${env.LANEWAY_LANE} ${env.LANEWAY_MODE}`);

async function cardWith({ review, work = WRITE, config = { reviewLane: "critic" } }) {
  const repo = await stage.repo({ config });
  const script = `if [ $LANEWAY_MODE = review ]; then\n${review}\nelse\n${work}\nfi`;
  return repo.issue({ body: BODY, script, lane: "coder" });
}

describe("a second opinion", () => {
  test("goes back to the author once, and what remains is a commenting review", async () => {
    const card = await cardWith({
      review: reports({
        verdict: "request-changes",
        findings: [
          { path: "./greeting.txt", line: 1, body: "Too curt, @maintainer." },
          { path: "README.md", line: 1, body: "The README does not mention it." },
          { path: "greeting.txt", line: 40, body: "No farewell." },
        ],
        criteria: [
          { criterion: "It says goodbye", met: false, note: "only hello" },
          { criterion: "it says hello", met: true },
        ],
      }),
    });

    const handoff = await card.handsOff();
    expect(modesOf(card)).toEqual(["coder work", "critic review", "coder work", "critic review"]);
    const [, review, rework] = card.calls();
    expect(review.task).toMatch(/Greet people.*\+hello 1/s);
    expect(rework.task).toMatch(/greeting.txt:1: Too curt.*Not met: It says goodbye/s);
    expect(handoff).toMatchObject({ attempt: 1, lane: "coder", opinion: { lane: "critic", sentBack: true } });
    expect(await card.repo.file("greeting.txt", handoff.branch)).toBe("hello 3\n");

    const [posted, ...others] = await card.onPullRequest("GET /pulls/NUMBER/reviews");
    expect([posted.state, posted.commit_id, others]).toEqual(["COMMENTED", handoff.headSha, []]);
    expect(posted.body).toContain("a model's opinion, not an approval");
    expect(posted.body).toContain(
      "- **met**: It says hello\n- **not met**: It says goodbye (only hello)\n- **not assessed**: It is documented",
    );
    expect(posted.body).toMatch(/`README.md:1`: The README.*`greeting.txt:40`: No farewell/s);
    const inline = await card.onPullRequest("GET /pulls/NUMBER/comments");
    expect(inline).toMatchObject([{ path: "greeting.txt", line: 1 }]);
    expect(inline[0].body).not.toContain("@maintainer");
    expect(handoff.text).toContain("**Next:** Read its findings");
    await card.says(/the second opinion asks for changes.*Read its findings/s);
  });

  test("comes before a person is asked, and its approval approves nothing", async () => {
    const card = await cardWith({ review: `hold; ${reports({ verdict: "approve", status: "done" })}` });
    await card.holding();
    await card.reaches("running");
    expect(await card.repo.pulls()).toEqual([]);

    card.release();
    await card.handsOff();
    expect(modesOf(card)).toEqual(["coder work", "critic review"]);
    expect(await card.onPullRequest("GET /pulls/NUMBER/reviews")).toMatchObject([{ state: "COMMENTED" }]);
    expect([await card.issue(), await card.pullRequest()]).toMatchObject([{ state: "open" }, { state: "open" }]);
  });

  test("that tries to edit changes nothing, in this run or the next", async () => {
    const review = `echo mine > greeting.txt; echo mine > extra.txt; rm README.md; git add -A
      git -c user.name=critic -c user.email=critic@example.com commit -qm Mine; ${reports({ verdict: "approve" })}`;
    const card = await cardWith({ review, work: `echo "hello $CALL" >> greeting.txt` });
    await card.handsOff();
    await card.say("/lane revise");

    const handoff = await card.handsOff(2);
    expect(handoff.changedFiles.map(({ path }) => path)).toEqual(["greeting.txt"]);
    expect(await card.repo.file("greeting.txt", handoff.branch)).toBe("hello 1\nhello 3\n");
    expect(await card.onPullRequest("GET /pulls/NUMBER/commits")).toHaveLength(2);
  });

  test("is given on `/lane review LANE`, and not asked for again where the author changes nothing", async () => {
    const card = await cardWith({
      config: {},
      work: `echo hello > greeting.txt; ${reports({ summary: "Greets." })}`,
      review: reports({ findings: [{ path: "greeting.txt", line: 1, body: "Too curt." }] }),
    });
    const first = await card.handsOff();
    await card.say("/lane review critic");

    expect(await card.handsOff(2)).toMatchObject({ lane: "coder", headSha: first.headSha, agent: first.agent });
    expect(modesOf(card)).toEqual(["coder work", "critic review", "coder work"]);
    expect(await card.onPullRequest("GET /pulls/NUMBER/comments")).toHaveLength(1);
    expect(await card.labels()).toContain("lane:coder");
  });

  test("that fails the second time leaves its first findings standing", async () => {
    const findings = [{ path: "greeting.txt", line: 1, body: "Too curt." }];
    const card = await cardWith({ review: `[ $CALL = 2 ] || exit 1; ${reports({ findings })}` });

    expect((await card.handsOff()).opinion).toMatchObject({ findings, sentBack: true });
    expect((await card.onPullRequest("GET /pulls/NUMBER/reviews"))[0].body).toContain("Too curt.");
  });

  test.for([
    ["crashes", "critic", "exit 1"],
    ["is out of quota", "spent", "exit 75"],
  ])("from a lane that %s holds nothing back", async ([, reviewLane, review]) => {
    const card = await cardWith({ review, config: { reviewLane } });

    expect((await card.handsOff()).text).toContain(`lane \`${reviewLane}\` could not give one`);
    expect(await card.onPullRequest("GET /pulls/NUMBER/reviews")).toEqual([]);
    expect(card.calls()).toHaveLength(2);
  });

  test("that is waited for does not turn a stop into a pull request", async () => {
    const options = { review: "hold", config: { reviewLane: "busy" } };
    const first = await cardWith(options);
    await first.holding();
    const card = await cardWith(options);
    await card.says("lane `busy` is busy");
    await card.say("/lane stop");

    const handoff = await card.handsOff(1, "blocked");
    expect(handoff).toMatchObject({ outcome: "stopped", pullRequest: null });
    expect(await card.repo.file("greeting.txt", handoff.branch)).toBe("hello 1\n");
    first.release();
    await first.handsOff();
  });

  test("fails over like any other step", async () => {
    const review = `[ $LANEWAY_LANE = critic ] || exit 75; ${reports({ verdict: "approve" })}`;
    const card = await cardWith({ review, config: { reviewLane: "metered" } });

    expect((await card.handsOff()).opinion).toMatchObject({ lane: "critic", verdict: "approve" });
  });
});
