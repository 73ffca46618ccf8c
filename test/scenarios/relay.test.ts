import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { openStage } from "../support/stage.ts";
import { until } from "../support/until.ts";

/** A smee channel: what is posted to it goes to its listeners as server-sent events. */
async function openChannel() {
  const listeners = [];
  const send = (data) => listeners.map((listener) => listener.write(`data: ${data}\n\n`));
  const server = createServer(async (request, response) => {
    if (request.method === "GET") {
      response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
      listeners.push(response);
      return;
    }
    send(JSON.stringify({ ...request.headers, body: await json(request), query: {} }));
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/channel`, listeners, send };
}

test("webhooks arrive through WEBHOOK_PROXY_URL, whatever else is posted to the channel", async () => {
  const channel = await openChannel();
  const stage = await openStage({
    env: { WEBHOOK_PROXY_URL: channel.url, LOG_LEVEL: "silent" },
    config: { sweepEvery: "1h" },
  });
  stage.github.setWebhookUrl(channel.url);
  await until("the App to listen", () => channel.listeners.length > 0);
  await until("the only sweep to end", () =>
    stage.github.requests.some(({ path }) => path.endsWith("/issues/comments")),
  );

  channel.send("not JSON");
  channel.send("{}");
  const card = await stage.shop.issue({ lane: "coder" });
  expect(await card.handsOff()).toMatchObject({ outcome: "changed" });
});
