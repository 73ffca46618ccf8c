import type { Spare } from "../../board/model/spare.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import type { WorkerStatus } from "../../fleet/index.ts";
import type { Allowance } from "../../github/index.ts";
import type { RunLogs } from "../../lanes/index.ts";
import type { ServerFault } from "../../reports/health.ts";
import type { Store } from "../../store/index.ts";
import type { Clones, Workspaces } from "../../worktrees/index.ts";

/** All that the dashboard reads. It changes none of it. */
export interface Sources {
  config: OperatorConfig;
  store: Store;
  logs: Pick<RunLogs, "path">;
  clones: Pick<Clones, "diff" | "missing" | "patch">;
  workspaces: Pick<Workspaces, "inspect" | "measure">;
  spares(): Promise<Spare[]>;
  allowances(): Allowance[];
  /** When GitHub last answered, if it does not now. */
  unreachableSince(): number | null;
  workers(): WorkerStatus[];
  /** What keeps cards from moving. Empty when all is well. */
  faults(): ServerFault[];
}
