import { signedLink } from "../actions/downloads.ts";
import { actorOf, association } from "../state/access.ts";
import { found } from "../state/errors.ts";
import { timestamp } from "../state/history.ts";
import type { Hub } from "../state/hub.ts";
import { REACTIONS, type Reaction, type Revision, type Writing } from "../state/issues.ts";
import { type Node, opaqueId, repositoryAround } from "../state/nodes.ts";
import { identity, type Resolvers } from "./resolvers.ts";

/** The links to attachments in rendered HTML last this long. */
const IMAGE_LINK_LIFETIME_MS = 5 * 60_000;
const IMAGE = /!\[[^\]]*\]\(([^\s)]+)[^)]*\)|<img\s[^>]*?src="([^"]+)"[^>]*>/g;

function escapeHtml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Only images are rendered, since the signed links are what this field is read for. The rest stays text. */
function render(hub: Hub, markdown: string): string {
  let html = "";
  let position = 0;
  for (const match of markdown.matchAll(IMAGE)) {
    const url = match[1] ?? match[2] ?? "";
    const id = url.replace(`${hub.origin}/user-attachments/assets/`, "");
    const attachment = hub.attachments.get(id);
    const source = attachment
      ? signedLink(hub, `${id}.${attachment.type.split("/")[1]}`, attachment, IMAGE_LINK_LIFETIME_MS)
      : url;
    html += `${escapeHtml(markdown.slice(position, match.index))}<img src="${escapeHtml(source)}" style="max-width: 100%;">`;
    position = match.index + match[0].length;
  }
  return markdown === "" ? "" : `<p dir="auto">${html}${escapeHtml(markdown.slice(position))}</p>`;
}

/** The fields of everything that has a body. */
export const writing: Resolvers<Writing & Node> = {
  ...identity,
  author: ({ author }) => author,
  authorAssociation: (source) => association(source.author, found(repositoryAround(source))),
  viewerDidAuthor: ({ author }, _, { caller }) => author === actorOf(caller),
  repository: (source) => repositoryAround(source),
  body: ({ body }) => body,
  bodyHTML: ({ body }, _, { hub }) => render(hub, body),
  createdAt: ({ createdAt }) => timestamp(createdAt),
  publishedAt: ({ createdAt }) => timestamp(createdAt),
  updatedAt: ({ updatedAt }) => timestamp(updatedAt),
  createdViaEmail: (source) => "viaEmail" in source && source.viaEmail,
  isMinimized: (source) => "minimizedReason" in source && source.minimizedReason !== null,
  minimizedReason: (source) => ("minimizedReason" in source ? source.minimizedReason : null),
  editor: ({ revisions }) => revisions.at(-1)?.editor,
  lastEditedAt: ({ revisions }) => timestamp(revisions.at(-1)?.editedAt),
  includesCreatedEdit: ({ revisions }) => revisions.length > 0,
  userContentEdits: ({ revisions }) => revisions.toReversed(),
  reactions: ({ reactions }, { content }) =>
    reactions.filter((given) => !content || REACTIONS[given.content] === content),
  reactionGroups: ({ reactions }, _, { caller }) =>
    Object.values(REACTIONS).map((content) => {
      const reactors = reactions.filter((given) => REACTIONS[given.content] === content).map(({ author }) => author);
      return { content, reactors, viewerHasReacted: reactors.includes(actorOf(caller)) };
    }),
};

const userContentEdit: Resolvers<Revision> = {
  id: ({ id }) => opaqueId("UCE", id),
  editor: ({ editor }) => editor,
  createdAt: ({ editedAt }) => timestamp(editedAt),
  editedAt: ({ editedAt }) => timestamp(editedAt),
  deletedAt: ({ deletedAt }) => timestamp(deletedAt),
  // Despite its name, this is the revision's whole text.
  diff: ({ text, deletedAt }) => (deletedAt ? null : text),
};

const reaction: Resolvers<Reaction> = {
  ...identity,
  content: ({ content }) => REACTIONS[content],
  user: ({ author }) => author,
  createdAt: ({ createdAt }) => timestamp(createdAt),
};

export const writingTypes = { UserContentEdit: userContentEdit, Reaction: reaction };
