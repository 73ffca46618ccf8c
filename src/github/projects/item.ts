import { z } from "zod";
import type { Actor, ProjectItem } from "../../board/model/snapshot.ts";
import { ACTOR, actorNode, toActor } from "../reading/actors.ts";
import { nodesOf } from "../reading/history.ts";
import type { Client, Operation } from "../transport/client.ts";
import { time } from "../transport/reply.ts";
import type { Self } from "../transport/repository-api.ts";
import { UNSUPPORTED, unlessRefused } from "../transport/trouble.ts";
import type { ProjectAddress } from "./address.ts";
import { inProject, LAYOUT, type Layout, ownedLayout, STATUS_FIELD } from "./layout.ts";

/** The timeline records a move a moment apart from the item. An event any older is of an earlier move. */
const EVENT_SLACK_MS = 2000;

const AUTOMATION: Actor = { login: "github-project-automation[bot]", kind: "bot" };

const statusValue = z.object({ name: z.string().nullable(), createdAt: time, updatedAt: time, creator: actorNode });

const itemNode = z.object({
  id: z.string(),
  isArchived: z.boolean(),
  project: z.object({ id: z.string() }),
  // Another project's Status may be some other kind of field.
  status: z.union([statusValue, z.strictObject({}).transform(() => null)]).nullable(),
});

const moveNode = z.object({
  createdAt: time,
  status: z.string(),
  wasAutomated: z.boolean(),
  actor: actorNode,
  project: z.object({ id: z.string() }).nullable(),
});

const answer = z.object({
  owner: ownedLayout,
  issue: z.object({ projectItems: nodesOf(itemNode.nullable()), moves: nodesOf(moveNode.nullable()).default([]) }),
});

type Answer = z.infer<typeof answer>;

const MOVES = `moves: timelineItems(last: 50, itemTypes: [PROJECT_V2_ITEM_STATUS_CHANGED_EVENT]) {
  nodes { ... on ProjectV2ItemStatusChangedEvent { createdAt status wasAutomated actor ${ACTOR} project { id } } }
}`;

function itemOperation(moves: string): Operation<Answer> {
  return {
    document: `query ProjectItem($login: String!, $number: Int!, $issue: ID!) {
      ${inProject(LAYOUT)}
      issue: node(id: $issue) {
        ... on Issue {
          projectItems(first: 100, includeArchived: true) {
            nodes {
              id isArchived project { id }
              status: fieldValueByName(name: "${STATUS_FIELD}") {
                ... on ProjectV2ItemFieldSingleSelectValue { name createdAt updatedAt creator ${ACTOR} }
              }
            }
          }
          ${moves}
        }
      }
    }`,
    reply: answer,
    // The issue may also be on projects that this caller cannot see.
    tolerates: ({ type, path }) => type === "FORBIDDEN" && path?.[0] === "issue" && path.includes("nodes"),
  };
}

export const itemQuery = itemOperation(MOVES);

/** For servers whose timelines do not record moves. */
export const plainItemQuery = itemOperation("");

function moverOf(value: z.infer<typeof statusValue>, move: z.infer<typeof moveNode> | null, self: Self): Actor | null {
  if (move?.status === value.name && move.createdAt >= value.updatedAt - EVENT_SLACK_MS) {
    return move.wasAutomated ? AUTOMATION : toActor(move.actor, self);
  }
  // Once a value has been changed, its creator may be an earlier mover, with more authority than the last.
  return value.creator && value.createdAt === value.updatedAt ? toActor(value.creator, self) : null;
}

function toItem({ projectItems, moves }: Answer["issue"], projectId: string, self: Self): ProjectItem | null {
  const item = projectItems.find((candidate) => candidate?.project.id === projectId);
  if (!item) return null;
  const { id, isArchived: archived, status } = item;
  if (!status) return { id, archived, status: null, movedAt: null, movedBy: null };
  const move = moves.findLast((candidate) => candidate?.project?.id === projectId) ?? null;
  return { id, archived, status: status.name, movedAt: status.updatedAt, movedBy: moverOf(status, move, self) };
}

/** Null where GitHub shows no such project. */
export async function readItem(
  client: Client,
  self: Self,
  { login, number }: ProjectAddress,
  issue: string,
): Promise<{ layout: Layout; item: ProjectItem | null } | null> {
  const variables = { login, number, issue };
  const reply =
    (await unlessRefused(client.graphql(itemQuery, variables), UNSUPPORTED)) ??
    (await client.graphql(plainItemQuery, variables));
  return reply.owner && { layout: reply.owner, item: toItem(reply.issue, reply.owner.id, self) };
}
