import { isDeepStrictEqual } from "node:util";
import { isColumnLabel, labelOf } from "./card.js";

// Each check takes one card's evidence, and gives a sentence for each breach of its promise.

/** Each file that the lane wrote, with where it is now. */
export function fatesOfFiles({ card, journal, pushed, checkpointed, isSaidUnpushed }) {
  function fate({ call, detail: path }) {
    if (pushed.has(path)) return "pushed";
    if ((card.cutOff || isSaidUnpushed) && checkpointed.has(path)) return "checkpointed";
    return card.lostCalls.has(call) ? "lost with a worker" : "missing";
  }
  return journal.filter(({ event }) => event === "wrote").map((entry) => ({ path: entry.detail, fate: fate(entry) }));
}

function missingFiles(evidence) {
  const lanes = fatesOfFiles(evidence).flatMap(({ path, fate }) => (fate === "missing" ? path : []));
  const peoples = evidence.card.peoplesFiles.filter((path) => !evidence.pushed.has(path));
  return [...lanes, ...peoples].map((path) => `${path} is on none of its branches`);
}

/** A lane that notes anything after another has started was alive beside it. */
function overlappingRuns({ card, journal }) {
  const overlaps = new Set();
  let latest = null;
  for (const { call, event } of journal) {
    if (event === "start") latest = call;
    else if (call !== latest && !card.lostCalls.has(call)) overlaps.add(`${call} went on after ${latest} started`);
  }
  return [...overlaps];
}

/** A steer that came too late is an order too. */
function unorderedRuns({ card, journal, lateSteers }) {
  const firstAttempts = journal.filter(({ event, detail }) => event === "start" && detail.startsWith("1 "));
  const runs = new Set(firstAttempts.map(({ run }) => run)).size;
  const orders = card.orders + lateSteers;
  return runs > orders ? [`${runs} runs followed ${orders} orders`] : [];
}

/**
 * Each steer is either in one handoff or answered as too late. This lane remembers nothing, so from then on each of its
 * tasks must have the steer, and have it once.
 */
function mishandledSteers({ card, journal, handoffs, lateSteers }) {
  const listed = handoffs.flatMap(({ steers = [] }) => steers.filter(({ given }) => given));
  const finishedCalls = journal.filter(({ event }) => event === "end").map(({ call }) => call);
  const breaches = card.steers.flatMap((steer) => {
    const told = journal.filter(({ event, detail }) => event === "told" && detail === steer).map(({ call }) => call);
    return [
      !told.includes(finishedCalls.at(-1)) && `the last lane to finish was not told ${steer}`,
      new Set(told).size < told.length && `a task had ${steer} twice`,
      listed.filter(({ text }) => text === steer).length > 1 && `${steer} was given to two runs`,
    ];
  });
  const isCountOff = listed.length + lateSteers !== card.steers.length;
  const count = `of ${card.steers.length} steers, ${listed.length} were given and ${lateSteers} came too late`;
  return [...breaches, isCountOff && count].filter(Boolean);
}

/** The lane and the repository's check each look for an install that is whole, and leads to their own workspace. */
function unpreparedWorkspaces({ journal, handoffs }) {
  const lanes = journal
    .filter(({ event }) => event === "unprepared")
    .map(({ call, detail }) => `${call} had no ${detail}`);
  const failed = handoffs.filter(({ checks }) => checks.some(({ status }) => status === "failed"));
  return [...lanes, ...failed.map(({ runId }) => `the check of run ${runId} failed`)];
}

function overlappingPullRequests({ pulls }) {
  const inOrder = pulls.toSorted((left, right) => left.number - right.number);
  return inOrder.slice(1).flatMap((later, index) => {
    const { number, closed_at: closedAt } = inOrder[index];
    return closedAt === null || closedAt > later.created_at ? `#${later.number} was opened beside #${number}` : [];
  });
}

function repeatedComments({ handoffs, statuses }) {
  const runs = handoffs.map(({ runId }) => runId);
  const repeated = runs.filter((run, index) => runs.indexOf(run) < index).map((run) => `run ${run} has two handoffs`);
  return statuses.length > 1 ? [...repeated, `it has ${statuses.length} status comments`] : repeated;
}

/** Laneway closes an issue after a merge, and only people merge. A scheduled one with no change it drops. */
function closedWithoutAPerson({ card, issue, pulls }) {
  if (card.closesItself && issue.state_reason === "not_planned") return [];
  const byPerson = issue.closed_by?.type === "User" || pulls.some((pull) => pull.merged_at !== null);
  return issue.state === "closed" && !byPerson ? [`${issue.closed_by?.login} closed it`] : [];
}

/** Laneway may say that a mover is unknown only of a person's drag that left no event. */
function mishandledDrags({ card, recordedDrags, unknownMoves }) {
  const undone = card.drags.filter(({ fate }) => fate === "lost" || fate === "put back");
  const unrecorded = card.drags.map(({ column }) => column).filter((column) => !recordedDrags.includes(column));
  const needless = unknownMoves.filter((column) => !unrecorded.includes(column));
  return [
    ...undone.map(({ column, fate }) => `the drag to ${column} was ${fate}`),
    ...needless.map((column) => `it says that nobody is known to have moved it to ${column}`),
  ];
}

/** Its story gives two commands, the last of them a check. */
function takenFromItsAuthor({ card, pulls: [pull], branches, history, handoffs, projectColumn }) {
  const { opened, droppedCommits } = card;
  if (!opened) return [];
  const changed = ["title", "body", "draft", "state", "labels", "requested_reviewers"].filter(
    (field) => !isDeepStrictEqual(pull[field], opened[field]),
  );
  return [
    ...changed.map((field) => `its ${field} changed`),
    ...droppedCommits.filter((commit) => history.includes(commit)).map((commit) => `${commit} is back on its branch`),
    branches.join() !== opened.head.ref && `its branches are [${branches}]`,
    projectColumn !== null && `it is on the project, in ${projectColumn}`,
    handoffs.length !== 2 && `two commands had ${handoffs.length} handoffs`,
    handoffs.at(-1)?.headSha !== pull.head.sha && "its head is not the commit that was checked",
  ].filter(Boolean);
}

function unsettled({ card, issue, pulls, projectColumn }) {
  if (card.failure) return [card.failure];
  const shown = issue.labels.map(({ name }) => name).filter(isColumnLabel);
  const wanted = card.expected === null ? "" : labelOf(card.expected);
  const inReview = pulls.filter((pull) => pull.labels.some(({ name }) => name === labelOf("review")));
  // A workflow moves a dropped issue's item, and Laneway leaves it there.
  const isMirrored = card.expected !== null && (issue.state === "open" || card.expected === "done");
  return [
    isMirrored && projectColumn !== card.expected && `its item is in ${projectColumn} and not in ${card.expected}`,
    shown.join() !== wanted && `it has [${shown}] and not [${wanted}]`,
    pulls.some((pull) => pull.merged_at !== null) && issue.state === "open" && "it is merged and still open",
    inReview.length !== Number(card.expected === "review") && `${inReview.length} pull requests ask for review`,
  ].filter(Boolean);
}

export const CARD_CHECKS = {
  "no file is missing": missingFiles,
  "no card had two live runs": overlappingRuns,
  "no order ran twice": unorderedRuns,
  "each steer was given once": mishandledSteers,
  "every workspace was prepared": unpreparedWorkspaces,
  "no card had two open pull requests": overlappingPullRequests,
  "no handoff or status is there twice": repeatedComments,
  "no issue was closed without a person": closedWithoutAPerson,
  "no drag was lost or put back": mishandledDrags,
  "a person's pull request stayed theirs": takenFromItsAuthor,
  "every card settled": unsettled,
};
