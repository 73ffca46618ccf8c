import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { type Action, type Refusal, WIRES } from "./wires.ts";

export { TOKENS } from "./wires.ts";

export interface ModelRequest {
  /** The whole request as JSON: instructions, task, history and tool results. */
  body: string;
  key: string | undefined;
  /** How many tool results the conversation holds. */
  turn: number;
  /** The path that the latest task gives for `LANEWAY_RESULT`. */
  resultPath: string;
  inputsPath: string;
}

export type Reply = Action | Refusal;
export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

/** A script that takes these actions in order, one for each turn, and then repeats the last. */
export function inTurns(actions: (request: ModelRequest) => Reply[]): Script {
  return (request) => {
    const all = actions(request);
    return all[Math.min(request.turn, all.length - 1)];
  };
}

function pathIn(body: string, variable: string) {
  return [...body.matchAll(new RegExp(`\`${variable}\` is \`([^\`]+)\``, "g"))].at(-1)?.[1] ?? "";
}

/** A model on loopback that any of the four CLIs can talk to. Assign `script` to change what it does. */
export async function startModel(script: Script) {
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming);
    const wire = WIRES.find(({ path }) => path.test(new URL(`${incoming.url}`, model.url).pathname));
    if (wire === undefined) return response.writeHead(404).end();

    const { authorization, "x-api-key": anthropic, "x-goog-api-key": google } = incoming.headers;
    const request = {
      body,
      key: (anthropic ?? google ?? authorization)?.toString().replace("Bearer ", ""),
      turn: body.match(wire.toolResult)?.length ?? 0,
      resultPath: pathIn(body, "LANEWAY_RESULT"),
      inputsPath: pathIn(body, "LANEWAY_INPUTS"),
    };
    model.requests.push(request);

    const reply = await model.script(request);
    if ("status" in reply) {
      // Without the second header OpenCode spends over a minute on its retries.
      const headers = { "content-type": "application/json", "retry-after-ms": "50" };
      return response.writeHead(reply.status, headers).end(JSON.stringify(wire.refusal(reply)));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of wire.stream(reply, `id_${randomUUID().replaceAll("-", "")}`)) {
      response.write(`${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    return response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const model = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [] as ModelRequest[],
    script,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  return model;
}

export type Model = Awaited<ReturnType<typeof startModel>>;
