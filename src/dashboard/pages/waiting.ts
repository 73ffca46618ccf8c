import { html } from "hono/html";
import type { CardSummary } from "../../reports/cards.ts";
import type { Evidence } from "../../reports/evidence.ts";
import { formatMoment, formatWait } from "../../reports/figures.ts";
import type { Headline } from "../../reports/headline.ts";
import { pullRequestUrl, reference } from "../../reports/names.ts";
import type { WaitingCard } from "../../reports/needs-you.ts";
import { badge, type Content, cardPath, type Html, outsideLink, type Tone, withCopyButtons } from "./parts.ts";

const HEADLINE_TONES: Record<Headline["kind"], Tone> = {
  review: "review",
  approved: "done",
  input: "waiting",
  trouble: "blocked",
};

const EVIDENCE_TONES: Record<Evidence["state"], Tone> = {
  good: "done",
  bad: "blocked",
  doubtful: "waiting",
  neutral: "backlog",
};

export function toneOf({ headline, column }: CardSummary): Tone {
  return headline ? HEADLINE_TONES[headline.kind] : (column ?? "backlog");
}

/** Each card whole: why it waits, what is known of its change, and what to do. */
export function waitingList(cards: WaitingCard[], now: number): Html {
  return html`<ol class="waiting-list">${cards.map((card) => rowOf(card, now))}</ol>`;
}

function rowOf(card: WaitingCard, now: number): Html {
  const { headline, pullRequest, waitingSince } = card;
  const onGitHub =
    card.column === "review" && pullRequest !== null
      ? outsideLink(pullRequestUrl(card, pullRequest), `PR #${pullRequest}`)
      : outsideLink(card.url, `Issue #${card.issue}`);
  return html`<li class="tone-${toneOf(card)}" id="waiting-${card.repositoryId}-${card.issue}">
    <header>
      <h3><a id="open-${card.repositoryId}-${card.issue}" href="${cardPath(card)}">${card.title}</a></h3>
      <small>${[reference(card), card.lane ?? card.lastLane].filter(Boolean).join(" · ")}</small>
      <p>${headline && badge(toneOf(card), headline.text)}
        <small title="Since ${formatMoment(waitingSince)}">waiting ${formatWait(waitingSince, now)}</small></p>
    </header>
    <div><p class="why">${card.why}</p>${evidenceList(card.evidence)}</div>
    <p class="next"><b>Next:</b> ${withCopyButtons(card.next, card.commands)}</p>
    ${onGitHub}
  </li>`;
}

export function evidenceList(evidence: Evidence[]): Content {
  const items = evidence.map(
    ({ state, text }) => html`<li class="${state} tone-${EVIDENCE_TONES[state]}">${text}</li>`,
  );
  return items.length > 0 && html`<ul class="evidence" aria-label="Evidence">${items}</ul>`;
}
