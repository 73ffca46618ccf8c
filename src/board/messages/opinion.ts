import type { Write } from "../model/effect.ts";
import type { Opinion } from "../model/handoff.ts";
import { isOpinion, type ReviewFinding } from "../model/report.ts";
import type { Conclusion } from "../model/run.ts";
import { bullets, clip, code, join, type Markdown, md, paragraphs, phrase, quote } from "../text/markdown.ts";
import { type Catalogue, catalogue } from "./catalogue.ts";
import { fitToLimit, type HandoffDetails } from "./fit.ts";
import { noteMarker } from "./markers.ts";

type Words = Catalogue["handoff"];
type ReviewText = Omit<Extract<Write, { type: "review" }>, "number" | "commit">;

const MOST_INLINE_COMMENTS = 30;
const INLINE_LIMIT = 4000;

export function opinionLine(opinion: Opinion, words: Words): Markdown {
  if (!isOpinion(opinion)) return words.noOpinion(opinion.lane);
  const { lane, verdict, findings = [], sentBack } = opinion;
  const asks = verdict === "request-changes" && words.asksForChanges;
  return join([words.opinion(lane, findings.length), asks, sentBack && words.sentBack], " ");
}

/** A commenting review. GitHub takes inline comments only on the diff, so other findings go in the body. */
export function opinionReview(whole: HandoffDetails, diffLines: Conclusion["diffLines"]): ReviewText | null {
  const { opinion, runId } = whole.handoff;
  if (!opinion || !isOpinion(opinion)) return null;
  const words = catalogue(whole.language).handoff;
  const marker = noteMarker(`opinion:${runId}`);

  const inline = (opinion.findings ?? [])
    .filter((finding) => isOnDiff(finding, diffLines))
    .slice(0, MOST_INLINE_COMMENTS);
  const findings = opinion.findings?.filter((finding) => !inline.some((each) => each === finding));
  const rest = { ...whole, handoff: { ...whole.handoff, opinion: { ...opinion, findings } } };
  const body = fitToLimit(
    rest,
    ({ handoff }) =>
      `${marker}\n${paragraphs(opinionLine(opinion, words), details(handoff.opinion ?? opinion, words)).source}`,
  );
  const comments = inline.map(({ path, line, body: text }) => ({
    path,
    line,
    body: quote(clip(text, INLINE_LIMIT)).source,
  }));
  return { type: "review", marker, body, comments };
}

function details({ summary, criteria = [], findings = [] }: Opinion, words: Words): Markdown {
  const criterionLines = criteria.map(({ criterion, met, note }) => {
    const verdict = met === undefined ? words.notAssessed : met ? words.met : words.notMet;
    return md`**${verdict}**: ${phrase(criterion)}${note && md` (${phrase(note)})`}`;
  });
  const findingLines = findings.map(
    ({ path, line, body }) => md`${path && md`${code(line ? `${path}:${line}` : path)}: `}${phrase(body)}`,
  );
  return paragraphs(
    summary && quote(summary),
    criteria.length > 0 && paragraphs(words.criteria, bullets(criterionLines)),
    findings.length > 0 && paragraphs(words.otherFindings, bullets(findingLines)),
  );
}

function isOnDiff(finding: ReviewFinding, diffLines: Conclusion["diffLines"]): finding is Required<ReviewFinding> {
  const { path, line } = finding;
  if (path === undefined || line === undefined || !Object.hasOwn(diffLines, path)) return false;
  return diffLines[path]?.some(([first, last]) => line >= first && line <= last) ?? false;
}
