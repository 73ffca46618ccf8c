import { z } from "zod";
import { appClient, orNull } from "../clients.ts";
import { readRules } from "../doctor/rules.ts";
import { formatLag, judge, type Probe, type ProbeObservation, unobserved } from "./probe.ts";

/** Laneway tries a refused young token again for this long. */
const TOKEN_LAG_MS = 10_000;
const DOUBTFUL_EVENTS = ["sub_issues", "issue_dependencies", "projects_v2_item"];

/** 1 + 100 + 100 × 4 requests, which is 5 points. */
const PRICED_QUERY = `query ($owner: String!, $repo: String!) {
  rateLimit { cost }
  repository(owner: $owner, name: $repo) {
    issues(first: 100) { nodes { comments(first: 4) { nodes { reactions(first: 1) { nodes { id } } } } } }
  }
}`;
const priced = z.object({ rateLimit: z.object({ cost: z.int() }).nullable() });
const NO_LIMITS = unobserved("This server has its rate limits switched off.");

/** These write nothing. */
export const API_PROBES: Probe[] = [
  {
    name: "token lag",
    assumed: `A new token works within ${TOKEN_LAG_MS / 1000} s, and so does one narrowed to the repository, for git.`,
    async observe({ scratch }): Promise<ProbeObservation> {
      const { clone_url: remote, id } = await scratch.repository();
      const forGit = await scratch.mint({ repository_ids: [id], permissions: { contents: "write" } }, async (token) => {
        const headers = { authorization: `Basic ${btoa(`x-access-token:${token}`)}` };
        const signal = AbortSignal.timeout(20_000);
        const reply = await fetch(`${remote}/info/refs?service=git-receive-pack`, { headers, signal });
        await reply.body?.cancel();
        return reply.ok;
      });
      const { lagMs } = await scratch.token();
      const observed = `The API took it ${formatLag(lagMs)}, and git ${formatLag(forGit.lagMs)}.`;
      return judge(Math.max(lagMs, forGit.lagMs) <= TOKEN_LAG_MS, observed);
    },
  },
  {
    name: "query cost",
    assumed: "A query costs its connection requests divided by 100, so 501 cost 5 points.",
    async observe({ scratch }): Promise<ProbeObservation> {
      const { rateLimit } = await scratch.graphql(priced, PRICED_QUERY, scratch.where);
      return rateLimit ? judge(rateLimit.cost === 5, `They cost ${rateLimit.cost}.`) : NO_LIMITS;
    },
  },
  {
    name: "allowances",
    assumed: "REST and GraphQL each have an allowance of their own, of at least 5,000 an hour.",
    async observe({ scratch }): Promise<ProbeObservation> {
      const limits = (await orNull((await scratch.client()).rateLimit.get(), [404]))?.data.resources;
      if (!limits) return NO_LIMITS;
      const [rest, graphql] = [limits.core.limit, limits.graphql?.limit ?? 0];
      return judge(Math.min(rest, graphql) >= 5000, `REST has ${rest} requests, and GraphQL ${graphql} points.`);
    },
  },
  {
    name: "rules",
    assumed: "The App can read the rules of the default branch, which doctor checks.",
    async observe({ scratch }): Promise<ProbeObservation> {
      const client = await scratch.client();
      const branch = (await scratch.repository()).default_branch;
      if (!(await orNull(client.repos.getBranchRules({ ...scratch.where, branch }), [403, 404]))) {
        return unobserved("GitHub refuses to list rulesets, as it does where the plan has none.");
      }
      const types = (await readRules(client, scratch.where, branch)).map(({ type }) => type);
      return judge(true, `It has ${types.join(", ") || "none"}. Nothing is merged, so no rule is tested.`);
    },
  },
  {
    name: "manifest events",
    assumed: `The form that registers an App takes ${DOUBTFUL_EVENTS.join(", ")}.`,
    async observe({ scratch }): Promise<ProbeObservation> {
      const events = (await appClient(scratch.settings.environment).apps.getAuthenticated()).data?.events ?? [];
      const held = DOUBTFUL_EVENTS.filter((event) => events.includes(event)).join(", ") || "none of them";
      return unobserved(`The form needs a browser. This App has ${held}: if init registered it, the form took those.`);
    },
  },
  {
    name: "job names",
    assumed: "A job's name is unique only within its workflow and event.",
    observe: () => unobserved("That needs Actions workflows, which verify does not add."),
  },
  {
    name: "hard limits",
    assumed: "GitHub refuses writes that come too fast, a file over 100 MB, and writes to an archived repository.",
    observe: () => unobserved("Provoking these could get the App banned, or needs an administrator."),
  },
];
