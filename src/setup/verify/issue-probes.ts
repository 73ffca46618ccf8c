import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import pRetry from "p-retry";
import { z } from "zod";
import { connectGitHub, createProbotFor, type Reading } from "../../github/index.ts";
import { orNull } from "../clients.ts";
import { judge, judgeArrival, type Probe, type ProbeObservation, unobserved } from "./probe.ts";
import { NOTE, type Scratch } from "./scratch.ts";

const EDITS = "query ($id: ID!) { node(id: $id) { ... on Issue { userContentEdits(first: 9) { nodes { diff } } } } }";
const edits = z.object({
  node: z.object({ userContentEdits: z.object({ nodes: z.array(z.object({ diff: z.string().nullable() })) }) }),
});

/** Reads the issue with the running App's own query and parser. */
export async function readCard(scratch: Scratch, pullRequest: number | null): Promise<Reading & { kind: "issue" }> {
  const { environment, config, secrets, installation, signal } = scratch.settings;
  const { id, full_name: fullName, clone_url: cloneUrl } = await scratch.repository();
  const { number } = await scratch.issue();
  const github = await scratch.once("github", async () => {
    const connected = await connectGitHub({ probot: createProbotFor(environment), config, secrets });
    signal.addEventListener("abort", () => connected.close());
    return connected;
  });
  const repository = { id, installationId: installation.id, fullName, cloneUrl };
  // The running App tries a failed read again too, as when its own token is young.
  const retries = { retries: 2, minTimeout: config.github.retryAfter, signal };
  const reading = await pRetry(() => github.read(repository, number, pullRequest), retries);
  if (reading.kind !== "issue") throw new Error(`Laneway's query does not find issue ${number}.`);
  return reading;
}

async function locate(scratch: Scratch, name?: string): Promise<Scratch["where"] & { issue_number: number }> {
  return { ...scratch.where, issue_number: (await scratch.issue(name)).number };
}

const NOT_OFFERED = unobserved("This server does not offer them. Laneway works without them.");

export const ISSUE_PROBES: Probe[] = [
  {
    name: "edit history",
    assumed: "An issue's edits come newest first, each with its whole text, and end with the original.",
    async observe({ scratch, lagMs }): Promise<ProbeObservation> {
      const versions = [NOTE, `${NOTE} One.`, `${NOTE} Two.`];
      const [client, issue] = [await scratch.client(), await scratch.issue()];
      for (const body of versions.slice(1)) await client.issues.update({ ...(await locate(scratch)), body });
      let order: number[] = [];
      await scratch.until(async () => {
        const { nodes } = (await scratch.graphql(edits, EDITS, { id: issue.node_id })).node.userContentEdits;
        order = nodes.map(({ diff }) => versions.indexOf(diff ?? ""));
        return order.length >= versions.length;
      }, lagMs);
      const names = order.map((index) => ["the original", "edit 1", "edit 2"][index] ?? "some other text");
      return judge(isDeepStrictEqual(order, [2, 1, 0]), `They came as: ${names.join(", ") || "nothing"}.`);
    },
  },
  {
    name: "feeds",
    assumed: "A new comment reaches the repository's lists of issues and of comments within readLag.",
    async observe({ scratch, lagMs }): Promise<ProbeObservation> {
      const [client, card] = [await scratch.client(), await locate(scratch)];
      const { data: comment } = await client.issues.createComment({ ...card, body: NOTE });
      const feed = { ...scratch.where, sort: "updated", direction: "desc", since: comment.created_at } as const;
      const arrival = await scratch.until(async () => {
        const issues = (await client.issues.listForRepo(feed)).data;
        const comments = (await client.issues.listCommentsForRepo(feed)).data;
        return (
          issues.some(({ number }) => number === card.issue_number) && comments.some(({ id }) => id === comment.id)
        );
      }, lagMs);
      return judgeArrival("It", arrival, lagMs);
    },
  },
  {
    name: "unchanged feeds",
    assumed: "A list that has not changed answers 304 to its ETag.",
    async observe({ scratch, lagMs }): Promise<ProbeObservation> {
      const client = await scratch.client();
      const unchanged = await scratch.until(async () => {
        const { etag } = (await client.issues.listCommentsForRepo(scratch.where)).headers;
        const again = client.issues.listCommentsForRepo({ ...scratch.where, headers: { "if-none-match": etag } });
        return (await orNull(again, [304])) === null;
      }, lagMs);
      return judge(unchanged !== null, unchanged ? "It answered 304." : "It sent the whole list again.");
    },
  },
  {
    name: "sub-issues",
    assumed: "A sub-issue can be added, and is then listed.",
    async observe({ scratch, lagMs }): Promise<ProbeObservation> {
      const [client, card] = [await scratch.client(), await locate(scratch)];
      const { id } = await scratch.issue("relative");
      if (!(await orNull(client.issues.addSubIssue({ ...card, sub_issue_id: id }), [404]))) return NOT_OFFERED;
      const isListed = async (): Promise<boolean> =>
        (await client.issues.listSubIssues(card)).data.some((child) => child.id === id);
      return judgeArrival("It", await scratch.until(isListed, lagMs), lagMs);
    },
  },
  {
    name: "dependencies",
    assumed: "A blocker can be added, and is then listed. It need not move the issue's updated_at.",
    async observe({ scratch, lagMs }): Promise<ProbeObservation> {
      const [client, card] = [await scratch.client(), await locate(scratch)];
      const { id } = await scratch.issue("relative");
      const readUpdatedAt = async (): Promise<string> => (await client.issues.get(card)).data.updated_at;
      const before = await readUpdatedAt();
      // Timestamps stop at the second, so a change within the same one would not show.
      await sleep(1000);
      if (!(await orNull(client.issues.addBlockedByDependency({ ...card, issue_id: id }), [404]))) return NOT_OFFERED;
      const isListed = async (): Promise<boolean> =>
        (await client.issues.listDependenciesBlockedBy(card)).data.some((blocker) => blocker.id === id);
      const { status, observed } = judgeArrival("It", await scratch.until(isListed, lagMs), lagMs);
      return {
        status,
        observed: `${observed} updated_at ${(await readUpdatedAt()) === before ? "did not move" : "moved"}.`,
      };
    },
  },
  {
    name: "deleted label",
    assumed: "Once a label is deleted, Laneway can still read an issue that had it.",
    async observe({ scratch, lagMs }): Promise<ProbeObservation> {
      const [client, name] = [await scratch.client(), scratch.tag];
      const remove = (): Promise<unknown> => orNull(client.issues.deleteLabel({ ...scratch.where, name }), [404]);
      scratch.atEnd(`the label ${name}`, remove);
      await client.issues.createLabel({ ...scratch.where, name });
      await client.issues.addLabels({ ...(await locate(scratch)), labels: [name] });
      const shown = await scratch.until(async () => (await readCard(scratch, null)).issue.labels.includes(name), lagMs);
      if (!shown) return judgeArrival("Even before its deletion, the label", shown, lagMs);
      await remove();
      const gone = await scratch.until(async () => {
        const { issue } = await readCard(scratch, null);
        return !issue.labels.includes(name) && issue;
      }, lagMs);
      if (!gone) return judge(false, "The issue still has the label.");
      const events = gone.value.timeline.flatMap((event) => ("label" in event ? event.type : []));
      return judge(true, `It reads without the label. The label's events: ${events.join(", ") || "none"}.`);
    },
  },
  {
    name: "locked issue",
    assumed: "A locked issue refuses the App's comments with 403.",
    async observe({ scratch }): Promise<ProbeObservation> {
      const [client, issue] = [await scratch.client(), await locate(scratch, "relative")];
      await client.issues.lock(issue);
      const taken = await orNull(client.issues.createComment({ ...issue, body: NOTE }), [403]);
      return judge(taken === null, taken ? "It took the comment." : "It answered 403.");
    },
  },
];
