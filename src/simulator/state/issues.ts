import type { Account, Repository } from "./accounts.ts";
import type { Project, ProjectItem } from "./projects.ts";
import type { PullRequest, Review } from "./pulls.ts";

export const REACTIONS = {
  "+1": "THUMBS_UP",
  "-1": "THUMBS_DOWN",
  laugh: "LAUGH",
  confused: "CONFUSED",
  heart: "HEART",
  hooray: "HOORAY",
  rocket: "ROCKET",
  eyes: "EYES",
} as const;

export const REACTION_NAMES = Object.keys(REACTIONS) as (keyof typeof REACTIONS)[];

export type StateReason = "completed" | "not_planned" | "duplicate" | "reopened";

export interface Reaction {
  kind: "Reaction";
  id: number;
  author: Account;
  content: keyof typeof REACTIONS;
  createdAt: number;
}

export interface Revision {
  id: number;
  editor: Account;
  text: string;
  editedAt: number;
  deletedAt: number | null;
}

/** Anything with a body that someone wrote. */
export interface Writing {
  id: number;
  author: Account;
  body: string;
  /** Oldest first. Empty until the first edit, which records the original too. */
  revisions: Revision[];
  reactions: Reaction[];
  createdAt: number;
  updatedAt: number;
}

export interface Label {
  kind: "Label";
  id: number;
  repository: Repository;
  name: string;
  color: string;
  description: string | null;
}

/** As on GitHub, every pull request is also an issue. */
export interface Issue extends Writing {
  kind: "Issue";
  repository: Repository;
  number: number;
  title: string;
  state: "open" | "closed";
  stateReason: StateReason | null;
  closedAt: number | null;
  closedBy: Account | null;
  labels: Label[];
  assignees: Account[];
  timeline: TimelineItem[];
  parent: Issue | null;
  subIssues: Issue[];
  blockedBy: Issue[];
  blocking: Issue[];
  projectItems: ProjectItem[];
  pull?: PullRequest;
}

export interface IssueComment extends Writing {
  kind: "IssueComment";
  issue: Issue;
  viaEmail: boolean;
  minimizedReason: string | null;
}

export type EventName =
  | "labeled"
  | "unlabeled"
  | "renamed"
  | "closed"
  | "reopened"
  | "merged"
  | "cross-referenced"
  | "ready_for_review"
  | "convert_to_draft"
  | "review_requested"
  | "head_ref_force_pushed"
  | "head_ref_deleted"
  | "project_v2_item_status_changed";

export interface EventDetails {
  label?: Label;
  rename?: { from: string; to: string };
  stateReason?: StateReason | null;
  commitId?: string;
  /** The issue that made the reference, or the pull request that closed this one. */
  source?: Issue;
  reviewer?: Account;
  move?: { project: Project; from: string; to: string; wasAutomated: boolean };
}

export interface IssueEvent extends EventDetails {
  kind: "IssueEvent";
  id: number;
  event: EventName;
  issue: Issue;
  actor: Account;
  createdAt: number;
}

export type TimelineItem = IssueComment | IssueEvent | Review;

export function commentsOf(issue: Issue): IssueComment[] {
  return issue.timeline.filter((item) => item.kind === "IssueComment");
}

export function eventsOf(issue: Issue): IssueEvent[] {
  return issue.timeline.filter((item) => item.kind === "IssueEvent");
}

export function reviewsOf(issue: Issue): Review[] {
  return issue.timeline.filter((item) => item.kind === "PullRequestReview");
}
