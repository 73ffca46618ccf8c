import { listPeople } from "../board/model/authority.ts";
import { isExternal } from "../board/model/card.ts";
import { sameName } from "../board/model/column.ts";
import type { RepositoryRef } from "../board/model/repository.ts";
import type { Run } from "../board/model/run.ts";
import type { RelatedIssue } from "../board/model/step.ts";
import { describeRelatedIssue } from "../board/prompt/related.ts";
import { messageOf } from "../errors.ts";
import type { Needs } from "./services.ts";

/** Each costs a query, and a look-up for each person who wrote on it. */
const MOST_READ = 6;
const MOST_COMMENTS_READ = 10;

/** Background is not worth holding a run up for, so an issue that cannot be read is said to be unreadable. */
export function readRelatedIssues(
  needs: Needs<"github">,
  run: Run,
  repository: RepositoryRef,
): Promise<RelatedIssue[]> {
  const { references = [] } = run.inputs.prompt;
  const local = references.filter((each) => sameName(each.repository, run.inputs.repository.fullName));
  const reading = references.map(async (reference): Promise<RelatedIssue> => {
    const { number, isParent } = reference;
    const place = local.indexOf(reference);
    // Another repository may be private to people who cannot see this one's pull requests.
    if (place === -1) return { name: `${reference.repository}#${number}`, isParent, content: "elsewhere" };
    if (place >= MOST_READ) return { name: `#${number}`, isParent, content: "too-many" };
    const content = await readIssue(needs, repository, number).catch((error: unknown) => {
      needs.log.warn({ run: run.id, issue: number, problem: messageOf(error) }, "Could not read a related issue");
      return "unreadable" as const;
    });
    return { name: `#${number}`, isParent, content };
  });
  return Promise.all(reading);
}

async function readIssue(
  { github, store, config }: Needs<"github">,
  repository: RepositoryRef,
  number: number,
): Promise<RelatedIssue["content"]> {
  const id = { repositoryId: repository.id, issue: number };
  const card = store.cards.get(id);
  if (card && isExternal(card)) return "pull-request";
  // A card's last read is kept up to date, and its approval says which text counts.
  const approval = card?.gone === null ? card.approval : null;
  const snapshot = approval && store.cards.snapshot(id);
  if (snapshot) return describeRelatedIssue(snapshot, approval, config);

  const reading = await github.read(repository, number, null);
  if (reading.kind !== "issue") return reading.kind === "gone" ? "unreadable" : reading.kind;
  const renames = reading.issue.timeline.filter(({ type }) => type === "renamed");
  const comments = reading.issue.timeline.filter(({ type }) => type === "comment").slice(-MOST_COMMENTS_READ);
  const issue = { ...reading.issue, timeline: [...renames, ...comments] };
  const people = new Set([issue.author.login, ...listPeople({ issue, pullRequest: null, project: null })]);
  const writers = await Promise.all(
    [...people].map(async (login) => [login, await github.canWrite(repository, login)]),
  );
  return describeRelatedIssue({ issue, writers: Object.fromEntries(writers) }, approval, config);
}
