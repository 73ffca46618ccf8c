import { type ChangedFile, sumChanges, type Totals } from "../model/change.ts";
import { type Check, type Handoff, isFailing, type RaceResult, type TestProof } from "../model/handoff.ts";
import { LEFT_OUT_CAUSES, staysInWorkspace } from "../model/left-out.ts";
import { branchLink, branchUrl, elapsed, lineCounts } from "../text/format.ts";
import {
  bullets,
  cellPhrase,
  code,
  codeBlock,
  folded,
  join,
  link,
  type Markdown,
  md,
  type Part,
  paragraphs,
  table,
} from "../text/markdown.ts";
import type { Catalogue } from "./catalogue.ts";
import type { HandoffDetails } from "./fit.ts";

type Words = Catalogue["handoff"];

/** More than this would push the summary off the screen. */
const NAMED_AT_ONCE = 5;
/** The files of a temporary workspace are the result itself, so more of them are named. */
const NAMED_WORKSPACE_FILES = 20;

/** What a reviewer must not miss. */
export function warnings({ handoff, isExternal }: HandoffDetails, hasPullRequest: boolean, words: Words): Part {
  const { checks, flags, draft } = handoff;
  const failing = checks.filter(isFailing).map((check) => check.name);
  const lines = [
    failing.length > 0 && hasPullRequest && words.checksFail(failing, isExternal ? null : draft !== false),
    ...checks.map(({ name, missingGrant }) => missingGrant && words.missingGrant(name, missingGrant)),
    ...flags.map((flag) => words.flag(flag, someOf(flag.paths, NAMED_AT_ONCE, words, flag.count))),
  ].filter(Boolean);
  return lines.length > 0 && md`> [!WARNING]\n> ${join(lines, "\n>\n> ")}`;
}

// What Laneway saw for itself, from git and from running the checks. A pull request's page shows its own changes, so
// its description has only the results in plain sight, while a handoff has all three lists.

export function listChanges({ handoff, isExternal }: HandoffDetails, words: Words): Part[] {
  const { totals, changedFiles, sinceLastHandoff, newTitle } = handoff;
  const wordLatest = isExternal ? words.inOwnCommit : words.sinceLast;
  return [
    totals.files > 0 &&
      md`${words.changes(totals.files, lineCounts(totals))}: ${fileNames(changedFiles, totals.files, words)}`,
    sinceLastHandoff &&
      sinceLastHandoff.length > 0 &&
      wordLatest(changesSince(sinceLastHandoff, handoff.totalsSinceLastHandoff, words)),
    newTitle !== undefined && words.retitled(newTitle),
  ];
}

/** What bears on whether to merge. */
export function listResults(
  { handoff, url, unreadImages, hasUnpushedWork, isExternal }: HandoffDetails,
  hasPullRequest: boolean,
  words: Words,
): Part[] {
  const { branch, testProof, overlaps, workspace } = handoff;
  const kept = workspace.files?.map((file) => file.path) ?? [];
  return [
    branch !== null && !hasPullRequest && words.partialWork(branchLink(url, branch)),
    hasUnpushedWork && (isExternal ? words.keptOffBranch : words.notPushed),
    ...(handoff.subIssues ?? []).map(({ issue, pullRequest }) => words.subIssue(issue, pullRequest)),
    handoff.checks.length > 0 && words.checks(join(handoff.checks.map((check) => checkText(check, words)))),
    handoff.checks.length === 0 && hasPullRequest && words.noChecks,
    ...leftOutLines(handoff, words),
    testProof?.verdict && words.testProof(words.proofs[testProof.verdict], proofNote(testProof, words)),
    testProof && testProof.deleted.length > 0 && words.testsDeleted(someOf(testProof.deleted, NAMED_AT_ONCE, words)),
    testProof && testProof.skipped.length > 0 && words.testsSkipped(someOf(testProof.skipped, NAMED_AT_ONCE, words)),
    overlaps && overlaps.length > 0 && words.overlaps(overlaps),
    kept.length > 0 && words.workspaceFiles(someOf(kept, NAMED_WORKSPACE_FILES, words)),
    unreadImages > 0 && words.unreadImages(unreadImages),
  ];
}

/** What the lane changed that the commit lacks, by cause, and whether a check may have passed only because of it. */
export function leftOutLines({ leftOut = [], checks }: Handoff, words: Words): Part[] {
  const lines = LEFT_OUT_CAUSES.map((cause) => {
    const paths = leftOut.filter((each) => each.cause === cause).map(({ path }) => path);
    return paths.length > 0 && words.leftOut(words.leftOutCauses[cause], someOf(paths, NAMED_AT_ONCE, words));
  });
  const mayHaveHelped = leftOut.some(staysInWorkspace) && checks.some(({ status }) => status === "passed");
  return [...lines, mayHaveHelped && words.checksSawLeftOut];
}

export function listCosts({ handoff, look }: HandoffDetails, words: Words): Part[] {
  if (look === "check") return [words.usage(words.withoutModel(handoff.usage.seconds))];
  return [
    handoff.failedOverFrom && words.failedOver(handoff.failedOverFrom, handoff.lane),
    words.usage(words.spent(handoff.usage)),
    ...(handoff.earlierAttempts ?? []).map(({ attempt, lane, outcome, usage }) =>
      words.earlierAttempt(attempt, lane, words.outcomes[outcome], words.spent(usage)),
    ),
  ];
}

export function raceTable({ handoff: { race }, url }: HandoffDetails, words: Words): Part {
  if (!race) return null;
  const rows = race.map((entry) => raceRow(entry, url, words));
  const judged = race.flatMap(({ lane, criteria }) =>
    criteria ? md`${code(lane)} ${criteria.met}/${criteria.total}` : [],
  );
  const hasOthers = race.some(({ picked, branch }) => !picked && branch !== null);
  return paragraphs(
    table(words.raceHeader, rows),
    judged.length > 0 && words.raceCriteria(join(judged)),
    hasOthers && words.pickAnother,
  );
}

/** The names are a lane's choice, so they are shown as code, which is never a link. */
export function refusedHostsList({ refusedHosts = [] }: Handoff, words: Words): Part {
  if (refusedHosts.length === 0) return null;
  const lines = refusedHosts.map(({ host, grant }) => md`${code(host)}: ${code(grant)}`);
  const list = paragraphs(words.grantHosts, bullets(lines));
  const title = words.refusedHosts(refusedHosts.length);
  return lines.length > NAMED_AT_ONCE ? folded(title, list) : md`**${title}** ${list}`;
}

export function allFilesFold({ changedFiles }: Handoff, words: Words): Part {
  return changedFiles.length > NAMED_AT_ONCE && folded(words.allFiles, bullets(changedFiles.map(fileText)));
}

export function outputFolds({ checkOutputs }: HandoffDetails, words: Words): Part[] {
  return checkOutputs.map(({ name, output }) => folded(words.checkOutput(name), codeBlock(output)));
}

/** An import error proves less than an assertion, and only the tests' own lines tell them apart. */
export function proofFold({ testProof }: Handoff, words: Words): Part {
  return testProof?.failure && folded(words.proofFailure, codeBlock(testProof.failure));
}

function proofNote({ cause, reused }: TestProof, words: Words): Markdown | undefined {
  if (cause) return words.proofCauses[cause];
  return reused ? words.reused : undefined;
}

export function checkText(check: Check, words: Words): Markdown {
  const notes = [
    check.notStarted ? words.notStarted : check.status !== "skipped" && elapsed(check.seconds),
    check.reused && words.reused,
    check.missingGrant ? words.needsGrant : check.failsOnBase && words.failsOnBase,
  ].filter(Boolean);
  return md`${code(check.name)} ${words.statuses[check.status]}${notes.length > 0 && md` (${join(notes)})`}`;
}

function fileText(file: ChangedFile): Markdown {
  const mode = file.mode && md` (${code(`${file.mode.from} → ${file.mode.to}`)})`;
  return md`${file.from && md`${code(file.from)} → `}${code(file.path)}${mode}${!file.binary && md` ${lineCounts(file)}`}`;
}

function fileNames(files: ChangedFile[], total: number, words: Words): Markdown {
  const named = files.slice(0, NAMED_AT_ONCE);
  return join([...named.map(fileText), total > named.length && words.andMore(total - named.length)]);
}

function changesSince(files: ChangedFile[], whole: Totals | undefined, words: Words): Markdown {
  const totals = whole ?? sumChanges(files);
  return join([words.changes(totals.files, lineCounts(totals)), fileNames(files, totals.files, words)], ": ");
}

function someOf(names: string[], most: number, words: Words, total: number = names.length): Markdown {
  const named = names.slice(0, most);
  return join([...named.map(code), total > named.length && words.andMore(total - named.length)]);
}

function raceRow(entry: RaceResult, url: string, words: Words): Part[] {
  return [
    md`${entry.branch === null ? code(entry.lane) : link(code(entry.lane), branchUrl(url, entry.branch))}${entry.picked && md` **${words.picked}**`}`,
    words.outcomes[entry.outcome],
    words.statuses[entry.checks],
    entry.testProof && words.raceProofs[entry.testProof],
    entry.lines,
    entry.summary && cellPhrase(entry.summary),
  ];
}

export function pullRequestLink(url: string, number: number): Markdown {
  return link(md`#${number}`, `${url}/pull/${number}`);
}
