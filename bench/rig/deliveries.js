import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { WEBHOOKS_PATH } from "./laneway.js";

const PER_SECOND = 200;

/** Full-size `issues.labeled` payloads, signed beforehand. */
export async function deliveriesFor(board, numbers) {
  const [issue, repository] = await Promise.all([board.call(`GET /issues/${numbers.at(0)}`), board.call("GET ")]);
  const event = { action: "labeled", label: issue.labels[0], repository, sender: issue.user };
  return numbers.map((number) => {
    const body = JSON.stringify({ ...event, issue: { ...issue, number }, installation: { id: board.installationId } });
    const headers = {
      "content-type": "application/json",
      "x-github-event": "issues",
      "x-github-delivery": randomUUID(),
      "x-hub-signature-256": `sha256=${createHmac("sha256", board.github.webhookSecret).update(body).digest("hex")}`,
    };
    return { body, headers };
  });
}

/** Sends on the clock, whether or not earlier deliveries have been answered, and gives each one's time. */
export async function deliver(url, deliveries) {
  const agent = new Agent({ keepAlive: true });
  async function post({ body, headers }, index) {
    await sleep((index * 1000) / PER_SECOND);
    const sentAt = performance.now();
    const [response] = await once(
      request(url + WEBHOOKS_PATH, { method: "POST", headers, agent }).end(body),
      "response",
    );
    const time = performance.now() - sentAt;
    response.resume();
    if (response.statusCode !== 200) throw new Error(`${url} answered a webhook with ${response.statusCode}.`);
    return time;
  }
  return Promise.all(deliveries.map(post)).finally(() => agent.destroy());
}
