import type { Family } from "./family.ts";

export const installations: Family = {
  events: ["installation", "installation_repositories", "installation_target", "repository"],
  notices: () => [{ subject: "installations" }],
};
