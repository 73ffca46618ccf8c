import { describe, expect, test } from "vitest";
import { askStatus, command, inReview, nextSecond } from "../support/conversation.ts";
import { useStage } from "../support/stage.ts";
import { until } from "../support/until.ts";

const stage = useStage({ config: { allowBots: ["planner"], serve: ["acme", "partner/served"], sweepEvery: "1h" } });
const REFUSAL = "Only someone with write access";

const refusals = async (card) => (await card.replies()).filter((reply) => reply.includes(REFUSAL));

describe.concurrent("without write access", () => {
  test("a label, a command and a review change nothing, and each person is told once", async () => {
    const { repo, card, pull } = await inReview(stage);
    stage.addUser({ login: "triager", permission: "triage", repo: repo.fullName });

    await card.label("board:done", { by: "triager" });
    expect(await card.replyWith(REFUSAL)).toContain("`triager`");
    await card.reaches("review");
    await card.say("/lane done", { by: "triager" });

    await card.review("REQUEST_CHANGES", "Rewrite it", { by: "reader" });
    expect(await pull.replyWith(REFUSAL)).toContain("`reader`");
    for (const text of ["/lane revise", "/lane help", "/lane rnu"]) await card.say(text, { by: "reader" });

    expect(await askStatus(card)).toContain("### Review required");
    expect(await card.replies()).toHaveLength(2);
    expect(await pull.replies()).toHaveLength(1);
    expect(card.calls()).toHaveLength(1);
  });

  test("an issue form starts nothing, until a writer approves it with the lane that it shows", async () => {
    const repo = await stage.repo();
    const form = { repo: repo.fullName, by: "reader", title: "Free work", labels: ["lane:nobody", "board:ready"] };
    const card = repo.card(stage.world.submitIssueForm(form));

    await card.replyWith(REFUSAL);
    await until("the move to be undone", async () => (await card.labels()).join() === "lane:nobody");

    await card.say("/lane run");
    await card.says("There is no lane `nobody`");
    expect(card.calls()).toEqual([]);
  });

  test("many accounts and many issues get only so many replies", async () => {
    const repo = await stage.repo();
    const logins = ["first", "second", "third", "fourth"];
    for (const login of logins) stage.addUser({ login });

    const counts = [];
    for (let issues = 0; issues < 8; issues++) {
      const card = await repo.issue();
      for (const by of logins) await card.say("/lane run", { by });
      await askStatus(card);
      counts.push((await refusals(card)).length);
    }
    expect(counts).toEqual([3, 3, 3, 3, 3, 3, 2, 0]);
  });

  test("an edit after approval reaches no lane until a writer approves again", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({ by: "reader", title: "Old title", body: "Old text", script: "true" });
    await card.label("lane:coder");
    await card.edit({ by: "reader", title: "New title", body: "New text" });
    await card.handsOff();
    await card.says("The issue was edited after its approval");

    await card.say("/lane revise");
    await card.handsOff(2);
    await nextSecond();
    await card.say("/lane run");
    await card.handsOff(3);

    const versions = card.calls().map(({ task }) => task.match(/(?:Old|New) (?:title|text)/g).join());
    expect(versions).toEqual(["Old title,Old text", "Old title,Old text", "New title,New text"]);
  });
});

describe.concurrent("authority", () => {
  test("is the permission at the time of the order, whatever the person's association", async () => {
    const repo = await stage.repo();
    const card = await repo.issue();
    const where = { repo: repo.fullName };
    stage.addUser({ login: "colleague", permission: "maintain", ...where });
    expect(await command(card, "/lane block", { by: "colleague" })).toBe("eyes");

    stage.world.setPermission("colleague", "read", where);
    expect(await card.say("/lane run", { by: "colleague" })).toMatchObject({ author_association: "MEMBER" });
    await card.replyWith(REFUSAL);

    stage.world.setPermission("colleague", "write", where);
    expect(await command(card, "/lane help", { by: "colleague" })).toBe("eyes");
    expect(await askStatus(card)).toContain("### Blocked");
  });

  test("the lane gets what writers wrote or approved, and nothing that was hidden", async () => {
    const repo = await stage.repo();
    const body = 'Approved <!-- UNSEEN --> text\u{e0041} ![UNSEEN](a.png)\n\n[//]: # "UNSEEN"';
    const card = await repo.issue({ by: "reader", body, script: "true" });
    await card.say("UNSEEN by any writer", { by: "reader" });
    await card.say('A <b title="UNSEEN">hint</b>');
    const { node_id: id } = await card.say("UNSEEN, being outdated");
    await stage
      .as()
      .graphql(`mutation { minimizeComment(input: { subjectId: "${id}", classifier: OUTDATED }) { __typename } }`);

    await card.label("lane:coder");
    await card.handsOff();
    const [{ task }] = card.calls();
    expect(task).toContain("Approved  text ![](a.png)");
    expect(task).toContain("A <b>hint</b>");
    expect(task).not.toContain("UNSEEN");
  });

  test("a bot that the operator named may start work, but only a person finishes it", async () => {
    const card = await (await stage.repo()).issue({ script: "true" });
    stage.addUser({ login: "planner", type: "Bot" });

    await card.say("/lane run", { by: "planner" });
    await card.handsOff();
    expect(await command(card, "/lane done", { by: "planner" })).toBe("confused");
    await card.replyWith("Only a person can finish a card");
  });

  test("only the owners and repositories that the operator lists are served", async () => {
    const unserved = await (await stage.repo({ owner: "partner", name: "unserved" })).issue({ lane: "coder" });
    const served = await (await stage.repo({ owner: "partner", name: "served" })).issue({ script: "true" });
    await unserved.say("/lane run");
    await served.say("/lane run");

    await served.handsOff();
    expect(await unserved.comments()).toEqual([]);
    expect(unserved.calls()).toEqual([]);
  });
});

describe("when GitHub falters", () => {
  test.each([502, 403])("a permission look-up that gets %i starts nothing, and is tried again", async (status) => {
    const repo = await stage.repo();
    const path = `/${repo.name}/collaborators/maintainer/permission`;
    stage.github.setFaults({ failRoutes: [{ path, status }] });
    const card = await repo.issue({ script: "true", lane: "coder" });

    await until("several look-ups", () => stage.github.requests.filter((call) => call.path.endsWith(path)).length > 3);
    expect(await card.comments()).toEqual([]);
    expect(card.calls()).toEqual([]);

    stage.github.setFaults({});
    await card.handsOff();
    expect(await card.replies()).toEqual([]);
    expect(card.calls()).toHaveLength(1);
  });

  test("the sweep makes the same check on orders whose webhooks were lost", async () => {
    const repo = await stage.repo();
    await stage.stop();
    const [readers, maintainers] = [await repo.issue(), await repo.issue({ script: "true" })];
    const form = { repo: repo.fullName, by: "reader", title: "Free work", labels: ["lane:coder"] };
    const fromForm = repo.card(stage.world.submitIssueForm(form));
    await readers.say("/lane run", { by: "reader" });
    await maintainers.say("/lane run");
    await stage.github.idle();
    await stage.start();

    await maintainers.handsOff();
    await Promise.all([readers.replyWith(REFUSAL), fromForm.replyWith(REFUSAL)]);
    expect([...readers.calls(), ...fromForm.calls()]).toEqual([]);
  });
});
