import type { OperatorConfig } from "../../config/operator.ts";
import { sameName } from "./column.ts";
import type { Actor, Post, Snapshot } from "./snapshot.ts";

/** The one check for every route: write access to the repository, or being a bot that the operator named. */
export function isTrusted(actor: Actor, snapshot: Pick<Snapshot, "writers">, config: OperatorConfig): boolean {
  if (actor.kind === "person") return snapshot.writers[actor.login] === true;
  return isListedBot(actor, config.allowBots);
}

export function isListedBot(actor: Actor, list: string[]): boolean {
  const names = [actor.login, actor.login.replace(/\[bot\]$/, "")];
  return actor.kind === "bot" && list.some((allowed) => names.some((name) => sameName(name, allowed)));
}

/** A writer wrote it, nobody else changed it, and nobody hid it. */
export function isTrustedPost(post: Post, snapshot: Pick<Snapshot, "writers">, config: OperatorConfig): boolean {
  return (
    !post.minimized && [post.author, post.editor ?? post.author].every((actor) => isTrusted(actor, snapshot, config))
  );
}

/** The comments and reviews on the issue and on its pull request. */
export function listPosts({ issue, pullRequest }: Pick<Snapshot, "issue" | "pullRequest">): Post[] {
  return [
    ...issue.timeline.filter((event) => event.type === "comment"),
    ...(pullRequest ? [...pullRequest.comments, ...pullRequest.reviews] : []),
    ...(pullRequest?.threads.flatMap((thread) => thread.comments) ?? []),
  ];
}

/** Everybody whose words or actions on the card could count. */
export function listPeople({
  issue,
  pullRequest,
  project,
}: Pick<Snapshot, "issue" | "pullRequest" | "project">): string[] {
  const posts = listPosts({ issue, pullRequest });
  const actors = [
    ...posts.flatMap((post) => [post.author, post.editor]),
    ...issue.timeline.map((event) => (event.type === "comment" ? null : event.actor)),
    ...issue.revisions.map((revision) => revision.editor),
    project?.reachable ? project.item?.drag?.by : null,
  ];
  return [...new Set(actors.flatMap((actor) => (actor?.kind === "person" ? [actor.login] : [])))];
}
