import { newCard } from "../../dist/board/model/card.js";
import { startGitHub } from "./github.js";
import { Laneway, shellLane, UNPACED, WRITE_A_NOTE } from "./laneway.js";

/**
 * A GitHub and a stopped Laneway with this many finished cards. One is really run and merged. The others are copies
 * of its card, snapshot and run, each with an issue of its own that the sweep is taken to have seen.
 */
export async function boardWith(rig, cards) {
  const github = await startGitHub(rig);
  const repository = await github.addRepository("history");
  const laneway = new Laneway(rig, github);
  await laneway.start({ github: UNPACED, lanes: { quick: shellLane(WRITE_A_NOTE) } });
  const model = await finishCard(laneway, repository);
  await laneway.program.stop();

  const issues = await repository.seedIssues(cards - 1, ["lane:quick", "board:done"]);
  const { store } = laneway;
  store.transaction(() => {
    copyCard(store, model, issues);
    const place = { since: Math.ceil(Date.now() / 1000 + 0.001) * 1000, etag: null, seen: [] };
    store.repositories.saveBookmark(repository.id, "issues", { issues: place, comments: place });
  });
  return { github, repository, laneway };
}

/**
 * A stopped Laneway with this many cards in review, dealt out over the repositories. One is really run. The others
 * are copies of its card, each with an issue and a pull request of its own, which are read at the next start.
 */
export async function boardInReview(rig, github, repositories, cards) {
  const laneway = new Laneway(rig, github);
  await laneway.start({ github: UNPACED, lanes: { quick: shellLane(WRITE_A_NOTE) } });
  const id = await runCard(laneway, repositories[0]);
  await laneway.program.stop();

  const { store } = laneway;
  const model = store.cards.get(id);
  const share = (index) => Math.floor((cards - 1 + index) / repositories.length);
  const opened = await Promise.all(repositories.map((repository, index) => openPullRequests(repository, share(index))));
  store.transaction(() => {
    for (const { card, name, headSha, number } of opened.flat()) {
      const { shown, retention } = newCard(card, model.createdAt);
      const [branch, pullRequest] = [
        { ...model.branch, name, headSha },
        { ...model.pullRequest, number },
      ];
      store.cards.save({ ...model, ...card, branch, pullRequest, shown, retention });
    }
  });
  return { laneway, cards: [id, ...opened.flat().map(({ card }) => card)] };
}

async function openPullRequests(repository, count) {
  const { object: base } = await repository.call("GET /git/ref/heads/main");
  await repository.call("POST /git/refs", { ref: "refs/heads/note", sha: base.sha });
  const note = { message: "Add a note", content: btoa("done"), branch: "note" };
  const { sha: headSha } = (await repository.call("PUT /contents/note.txt", note)).commit;
  const opened = [];
  for (const issue of await repository.seedIssues(count)) {
    const name = `note-${issue}`;
    await repository.call("POST /git/refs", { ref: `refs/heads/${name}`, sha: headSha });
    const { number } = await repository.call("POST /pulls", { head: name, base: "main", title: "Add a note" });
    opened.push({ card: { repositoryId: repository.id, issue }, name, headSha, number });
  }
  return opened;
}

async function runCard(laneway, repository) {
  await laneway.knows(repository);
  const [issue] = await repository.seedIssues(1);
  await repository.label(issue, "lane:quick");
  await laneway.shows("review", repository, [issue]);
  return { repositoryId: repository.id, issue };
}

export async function finishCard(laneway, repository) {
  const id = await runCard(laneway, repository);
  await repository.call(`PUT /pulls/${laneway.store.cards.get(id).pullRequest.number}/merge`, {});
  await laneway.shows("done", repository, [id.issue]);
  // Its closing comment comes once the workspace has been looked at, and must not fall into a later measure.
  const isAnnounced = ({ state, lookAgainAt }) => state.ignoredFiles !== null && lookAgainAt === null;
  await laneway.program.until("the closing comment", () => isAnnounced(laneway.store.cards.get(id)));
  await laneway.quiet();
  return id;
}

/** The copies are old cards, so their workspaces have been reclaimed and nothing is due. */
export function copyCard(store, model, issues) {
  const card = store.cards.get(model);
  const snapshot = store.cards.snapshot(model);
  const [run] = store.runs.forCard(model);
  for (const issue of issues) {
    const copy = {
      ...card,
      issue,
      pullRequest: { ...card.pullRequest, number: issue + 1_000_000 },
      retention: { ...card.retention, workspaces: [] },
      lookAgainAt: null,
    };
    store.cards.save(copy);
    store.cards.saveSnapshot(copy, { ...snapshot, issue: { ...snapshot.issue, number: issue } });
    store.runs.save({ ...run, id: `${run.id}-${issue}`, issue });
  }
}
