import { basename } from "node:path";
import type { Card } from "../board/model/card.ts";
import type { Column } from "../board/model/column.ts";
import { type WorkspaceRef, workspaceFolder } from "../board/model/job.ts";
import type { RetentionReason } from "../board/model/retention.ts";
import { type Spare, spareFolder } from "../board/model/spare.ts";
import { findRetentionReason, removalDate } from "../board/rules/retention.ts";
import { clock } from "../clock.ts";
import type { OperatorConfig, WorkspaceKind } from "../config/operator.ts";
import type { Store } from "../store/index.ts";
import type { CardName } from "./names.ts";

export interface WorkspaceEntry extends CardName {
  title: string;
  column: Column | null;
  workspace: WorkspaceRef;
  kind: WorkspaceKind;
  /** Inside the data folder, except for a `dir` workspace, which is the operator's own. */
  folder: string;
  worker: string | null;
  kept: boolean;
  removalAt: number | null;
}

export interface SpareEntry extends Pick<Spare, "kind" | "commit" | "bytes" | "expiresAt"> {
  repository: string;
  /** Inside the data folder. */
  folder: string;
}

export function listSpares(store: Store, spares: Spare[]): SpareEntry[] {
  return spares.map(({ repositoryId, folder, kind, commit, bytes, expiresAt }) => ({
    repository: store.repositories.get(repositoryId)?.fullName ?? String(repositoryId),
    folder: spareFolder(repositoryId, basename(folder)),
    kind,
    commit,
    bytes,
    expiresAt,
  }));
}

export function listCardWorkspaces(card: Card, name: CardName, config: OperatorConfig): WorkspaceEntry[] {
  return card.retention.workspaces.map((workspace) => {
    const operatorsOwn = workspace.kind === "dir";
    return {
      ...name,
      title: card.title,
      column: card.column,
      workspace,
      kind: workspace.kind,
      folder: operatorsOwn ? (config.lanes[workspace.key]?.dir ?? workspace.key) : workspaceFolder(workspace),
      worker: workspace.worker ?? null,
      kept: card.retention.pinned,
      removalAt: operatorsOwn ? null : removalDate(card, config.retention),
    };
  });
}

/** Null where the workspace may be deleted now. */
export function findStay(
  store: Store,
  config: OperatorConfig,
  card: Card,
  workspace: WorkspaceRef,
  unpushed: boolean,
): RetentionReason | null {
  const facts = { card, workspace, neededBy: listOpenDependents(store, card), unpushed };
  return findRetentionReason(facts, config.retention, clock.earliest());
}

/** Another repository may be private, and its name is then no business of this one's readers. */
export function listOpenDependents(store: Store, card: Card): string[] {
  return store.cards
    .dependents(card)
    .filter((id) => store.cards.get(id)?.state.kind !== "closed")
    .map(({ repositoryId, issue }) => (repositoryId === card.repositoryId ? `#${issue}` : `…#${issue}`));
}
