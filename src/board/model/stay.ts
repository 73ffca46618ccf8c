/** What keeps a workspace once its date has come. */
export type Hindrance =
  | { code: "needed"; by: string[] }
  | { code: "unpushed" }
  /** It is not a folder that Laneway can prove it made, or removing it failed. */
  | { code: "undeletable"; detail: string };

/** Why a workspace is not reclaimed now. */
export type Stay =
  | Hindrance
  | { code: "operators-own" | "open" | "pinned" }
  | { code: "on-worker"; worker: string }
  | { code: "retained"; until: number };

export interface Overdue {
  /** When the workspaces were last looked at. */
  at: number;
  hindrance: Hindrance;
}
