import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { askStatus, command, inReview } from "../support/conversation.ts";
import { useStage } from "../support/stage.ts";
import { until } from "../support/until.ts";

const claude = { agent: "claude-code", program: join(import.meta.dirname, "remembering-agent.sh") };
const stage = useStage({ lanes: { coder: {}, claude } });

/** The second run waits to be released. */
const HOLDS_REWORK = "echo $CALL >> a.txt; [ $CALL != 2 ] || hold";

async function reviewersOf(card) {
  return (await card.pullRequest()).requested_reviewers.map((reviewer) => reviewer.login).sort();
}

async function resolveThread(repo, number, index) {
  const { repository } = await stage.as().graphql(`{ repository(owner: "${repo.owner}", name: "${repo.name}") {
    pullRequest(number: ${number}) { reviewThreads(first: 9) { nodes { id } } } } }`);
  const { id } = repository.pullRequest.reviewThreads.nodes[index];
  await stage.as().graphql(`mutation { resolveReviewThread(input: { threadId: "${id}" }) { __typename } }`);
}

describe.concurrent("rework", () => {
  test("a request for changes starts one run on the same pull request, with all open feedback from writers", async () => {
    const script = `
      if [ $CALL = 1 ]; then printf 'one\\ntwo\\n' > a.txt; else hold; echo b > b.txt; fi
      report '{"answers":[{"point":1,"answer":"Added b."},{"point":3,"answer":"Renamed."}]}'`;
    const { repo, card, handoff: first, pull } = await inReview(stage, { script });
    const inline = (line, body) => ({ comments: [{ path: "a.txt", line, body }] });

    await card.review("COMMENT", "", inline(1, "SETTLED already"));
    await resolveThread(repo, pull.number, 0);
    await card.review("COMMENT", "STRANGER's view", { by: "reader", ...inline(1, "STRANGER's nit") });
    await pull.say("Add a file b");
    await card.says("1 comment is waiting for `/lane revise`");
    expect(card.calls()).toHaveLength(1);

    await card.review("REQUEST_CHANGES", "Nearly there", inline(2, "Rename this"));
    await card.holding();
    expect(await command(pull, "/lane revise")).toBe("eyes");
    card.release();
    const second = await card.handsOff(2);

    const { task } = card.calls()[1];
    expect(task).toMatch(/on a\.txt line 2\n\nRename this\n\n```diff\n@@ .*\n\+one\n\+two\n```/);
    expect(task).toContain("Add a file b");
    expect(task).toContain("Nearly there");
    expect(task).not.toMatch(/SETTLED|STRANGER/);
    expect(second).toMatchObject({ branch: first.branch, pullRequest: pull.number });
    expect(second.sinceLastHandoff).toMatchObject([{ path: "b.txt", added: 1 }]);
    expect(second.text).toMatch(/\[.*1.*\): Added b\.\n.*2.*\): .+\n.*3.*\): Renamed\./);
    expect(await reviewersOf(card)).toEqual(["maintainer"]);
    expect(await askStatus(card)).toMatch(/^### Review required(?!.*waiting for)/s);
    expect(await repo.pulls()).toHaveLength(1);
    expect(card.calls()).toHaveLength(2);
  });

  test("feedback that arrives during a run is queued for the next, and the configured reviewers are asked", async () => {
    const repo = await stage.repo({ config: { reviewers: ["owner"] } });
    stage.addUser({ login: "owner", permission: "write", repo: repo.fullName });
    const card = await repo.issue({ script: HOLDS_REWORK, lane: "coder" });
    await card.handsOff();
    expect(await reviewersOf(card)).toEqual(["owner"]);

    await card.say("/lane revise First point");
    await card.holding();
    await card.review("REQUEST_CHANGES", "Second point", { by: "owner" });
    await card.say("/lane revise Third point");
    await card.says("New feedback is queued for the next run");
    card.release();
    await card.handsOff(3);

    const points = card.calls().map(({ task }) => [...task.matchAll(/### Point .*\n\n(\w+)/g)].map(([, word]) => word));
    expect(points).toEqual([[], ["First"], ["Second", "Third"]]);
    expect(await reviewersOf(card)).toEqual(["maintainer", "owner"]);
  });

  test("it resumes the agent's own conversation", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({ lane: "claude" });
    await card.handsOff();

    await card.say("/lane revise Once more");
    const { branch } = await card.handsOff(2);
    expect(await repo.file("conversations.txt", branch)).toBe("new\nfirst-conversation\n");
  });

  test("people's commits survive, whether pushed before the run or during it", async () => {
    const script = `[ $CALL = 1 ] || cp before.txt seen.txt; ${HOLDS_REWORK}`;
    const { repo, card, handoff } = await inReview(stage, { script });
    const { branch } = handoff;

    const before = await repo.push({ "before.txt": "before\n" }, { branch });
    await card.say("/lane revise");
    await card.holding();
    const during = await repo.push({ "during.txt": "during\n" }, { branch });
    card.release();
    const { headSha, changedFiles } = await card.handsOff(2);

    const commits = await card.onPullRequest("GET /pulls/NUMBER/commits");
    expect(commits.map((commit) => commit.sha)).toEqual([handoff.headSha, before, during, headSha]);
    expect(changedFiles.map((file) => file.path)).toEqual(["a.txt", "before.txt", "during.txt", "seen.txt"]);
  });

  test("a conflict with a person's commit blocks the card with both sides kept, and retry merges them", async () => {
    const script = `if [ $CALL = 3 ]; then grep -v '^[<=>|]' a.txt > b; mv b a.txt; else ${HOLDS_REWORK}; fi`;
    const { repo, card, handoff } = await inReview(stage, { script });
    const { branch } = handoff;

    await card.say("/lane revise");
    await card.holding();
    const theirs = await repo.push({ "a.txt": "1\nby hand\n" }, { branch });
    card.release();
    await card.handsOff(2, "blocked");

    const kept = (await repo.branches()).find((name) => name.startsWith(`${branch}-kept-`));
    expect(await card.says("conflicts with commits that people pushed, in `a.txt`")).toContain(kept);
    expect((await card.pullRequest()).head.sha).toBe(theirs);
    expect(await repo.file("a.txt", kept)).toBe("1\n2\n");

    await card.say("/lane retry");
    await card.handsOff(3);
    expect(await repo.file("a.txt", branch)).toBe("1\nby hand\n2\n");
  });
});

describe.concurrent("a question", () => {
  test("blocks the card, costs no attempt, and is answered only by a writer's reply", async () => {
    const repo = await stage.repo();
    const script = `
      echo $CALL >> a.txt
      [ $CALL != 1 ] || { hold; report '{"status":"needs-input","question":"Which colour?"}'; }`;
    const card = await repo.issue({ script, lane: "coder" });
    await card.holding();
    await card.say("Said before it asked");
    card.release();

    expect(await card.handsOff(1, "blocked")).toMatchObject({ outcome: "needs-input", attempt: 1 });
    await card.say("Crimson", { by: "reader" });
    expect(await askStatus(card)).toMatch(/### Blocked.*> Which colour\?/s);

    expect(await command(card, "> Which colour?\n\nTeal")).toBe("eyes");
    const { attempt, branch } = await card.handsOff(2);
    expect(attempt).toBe(1);
    expect(card.calls()[1].task).toContain("Teal");
    expect(card.calls()[1].task).not.toContain("Crimson");
    expect(await repo.file("a.txt", branch)).toBe("1\n2\n");
  });

  test("during rework can be answered on the pull request, and the feedback is still there", async () => {
    const script = `echo $CALL >> a.txt; [ $CALL != 2 ] || report '{"status":"needs-input","question":"How dark?"}'`;
    const { card, pull } = await inReview(stage, { script });
    await card.review("REQUEST_CHANGES", "Make it darker");
    await card.handsOff(2, "blocked");
    await until("the pull request to lose its label", async () => (await pull.labels()).length === 0);

    await pull.say("Nearly black");
    expect(await card.handsOff(3)).toMatchObject({ pullRequest: pull.number });
    expect(card.calls()[2].task).toMatch(/Make it darker.*Nearly black/s);
  });
});
