/** Carries commits between the coordinator's clone and a worker's, as files. */
export interface Bundles {
  /** Those of the commits that this machine's clone lacks. */
  missing(repositoryId: number, commits: string[]): Promise<string[]>;
  /** Writes the commits to `file`, without the history of `exclude`, which the receiver must already have. */
  create(repositoryId: number, commits: string[], file: string, options: { exclude: string[] }): Promise<void>;
  /** Verifies a bundle, keeps its tips on private refs and gives them. It moves no branch. */
  absorb(repositoryId: number, file: string): Promise<string[]>;
}
