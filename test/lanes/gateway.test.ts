import { describe, expect, test } from "vitest";
import { hostList } from "../../src/config/hosts.ts";
import { parseOperatorConfig } from "../../src/config/load.ts";
import { findLane } from "../../src/lanes/agents/lane.ts";
import { findModelAccess } from "../../src/lanes/agents/models.ts";
import { mayResolveTo } from "../../src/lanes/gateway/addresses.ts";
import { formatHost, isGranted } from "../../src/lanes/gateway/rules.ts";
import { countTokens } from "../../src/lanes/gateway/tokens.ts";
import { createSandbox } from "../../src/lanes/index.ts";
import { TOKENS, WIRES } from "../full/agents/wires.ts";

const configOf = (file: object) =>
  parseOperatorConfig(JSON.stringify({ dataDir: "/srv/data", ...file }), "laneway.yml");

describe("hosts", () => {
  test("are read as people type them", () => {
    const typed = [" Docs.Example.com. ", "*.example.com:8443", "localhost:5432", "bücher.example", "[FD00:0::1]:443"];
    expect(hostList.parse(typed)).toEqual([
      ...["docs.example.com", "*.example.com:8443", "127.0.0.1:5432", "xn--bcher-kva.example", "[fd00::1]:443"],
    ]);
  });

  test.for([
    ["https://docs.example.com/guide", 'Write "docs.example.com"'],
    ["*", "egress: open"],
    ["docs.*.com", "is not a host"],
    ["a.example, b.example", "is not a host"],
    ["10.0.0.0/8", "is not a host"],
    ["*.10.0.0.1", "is not a host"],
    ["5432", "is not a host"],
    ["", "is not a host"],
    ["example.com:70000", "has an invalid port"],
    ["localhost", "needs a port"],
    ["127.0.0.1:80", "from 1024 up"],
  ])("refuse %j", ([entry, fix]) => {
    expect(() => configOf({ repositories: { "acme/shop": { hosts: [entry] } } })).toThrow(fix);
  });

  test.for([
    ["docs.example.com", 443, true],
    ["docs.example.com", 80, true],
    ["docs.example.com", 22, false],
    ["more.docs.example.com", 443, false],
    ["a.b.example.org", 8443, true],
    ["a.example.org", 443, false],
    ["example.org", 8443, false],
    ["notexample.org", 8443, false],
    ["127.0.0.1", 5432, true],
    ["127.0.0.1", 5433, false],
    ["fd00::1", 443, true],
  ])("let through %s on %i: %s", ([name, port, expected]) => {
    const hosts = ["docs.example.com", "*.example.org:8443", "127.0.0.1:5432", "[fd00::1]:443"];
    expect(isGranted(hosts, { name, port })).toBe(expected);
    // The line that a handoff offers must grant what was refused.
    expect(isGranted(hostList.parse([formatHost({ name, port })]), { name, port })).toBe(true);
  });
});

test("a granted name may lead to a loopback, private or link-local address only if that is granted too", () => {
  const inward = [
    ...["127.0.0.1", "127.8.9.1", "0.0.0.0", "::1", "::", "10.1.2.3", "172.16.0.1", "172.31.255.255", "192.168.1.1"],
    ...["100.64.0.1", "169.254.169.254", "fe80::1", "fd12::1", "::ffff:10.1.2.3", "64:ff9b::a01:203", "2002:7f00:1::"],
  ];
  for (const name of inward) {
    const address = { name, port: 443 };
    expect(mayResolveTo(["*.example.com"], address), name).toBe(false);
    expect(mayResolveTo([formatHost(address)], address), name).toBe(true);
    expect(mayResolveTo([formatHost({ name, port: 8443 })], address), name).toBe(false);
  }
  for (const name of ["203.0.113.7", "172.32.0.1", "2001:db8::1"]) {
    expect(mayResolveTo([], { name, port: 443 }), name).toBe(true);
  }
});

describe("tokens", () => {
  function count(type: string, text: string, size: number) {
    const total = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
    const reader = countTokens(type, (more) => {
      for (const name in total) total[name] += more[name];
    });
    const bytes = Buffer.from(text);
    for (let at = 0; at < bytes.length; at += size) reader.read(bytes.subarray(at, at + size));
    reader.end();
    return total;
  }

  test.for(WIRES)("are counted once for $path, wherever the stream is cut and whatever the model says", (wire) => {
    const events = wire.stream({ say: '好 {"usage":{"input_tokens":9000}}' }, "id");
    const stream = [...events, events.at(-1)].map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`).join("");
    for (const size of [1, 7, 100_000]) {
      expect(count("text/event-stream; charset=utf-8", `${stream}data: [DONE]\n\n`, size)).toEqual({
        ...{ inputTokens: TOKENS.input, cachedTokens: TOKENS.cached, outputTokens: TOKENS.output },
      });
    }
  });

  test("are counted in a reply that is not a stream, with those spent on thought", () => {
    const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 2, thoughtsTokenCount: 5 };
    const expected = { inputTokens: 10, cachedTokens: 0, outputTokens: 7 };
    expect(count("application/json", JSON.stringify({ usageMetadata }, null, 2), 5)).toEqual(expected);
    expect(count("application/json", JSON.stringify([{}, { usageMetadata }]), 5)).toEqual(expected);
    expect(count("application/json", '{"usage": {"input_tokens": 3', 5).inputTokens).toBe(0);
  });
});

test.for([
  [{ agent: "codex", env: ["OPENAI_API_KEY"] }, "https://api.openai.com/v1", "openai", []],
  [{ agent: "codex" }, null, null, ["chatgpt.com", "auth.openai.com"]],
  [{ agent: "claude-code", env: ["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"] }, "https://ai.example", "anthropic", []],
  [
    { agent: "opencode", model: "openai/gpt-5.5", env: ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"] },
    ...["https://api.openai.com/v1", "openai", ["models.opencode.ai"]],
  ],
  [{ agent: "opencode", model: "unknown/model", env: ["OPENAI_API_KEY"] }, null, null, ["models.opencode.ai"]],
  [{ agent: "command", command: ["sh"], env: ["OPENAI_API_KEY"] }, null, null, []],
])("the key of %j goes only to its own model", ([lane, url, key, hosts]) => {
  const env = { OPENAI_API_KEY: "openai", ANTHROPIC_API_KEY: "anthropic", ANTHROPIC_BASE_URL: "https://ai.example" };
  expect(findModelAccess(findLane("lane", configOf({ lanes: { lane } }), env))).toEqual({ url, key, hosts });
});

test.for(["none", "seatbelt"])(
  "the allow-list is refused with `sandbox: %s`, which cannot enforce it",
  async (sandbox) => {
    const config = configOf({ sandbox, egress: "allow-list" });
    await expect(createSandbox({ config, hidden: [] })).rejects.toThrow(/cannot be enforced.*\n.*egress: open/);
  },
);
