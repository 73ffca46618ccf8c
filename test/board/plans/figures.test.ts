import { describe, expect, test } from "vitest";
import { catalogue } from "../../../src/board/messages/catalogue.ts";
import { createBareResult } from "../../../src/board/model/job.ts";
import { planPause } from "../../../src/board/model/pause.ts";
import { sumUsage } from "../../../src/board/model/run.ts";
import { UNKNOWN_USAGE } from "../../../src/board/model/usage.ts";
import { imageUrls, visibleText } from "../../../src/board/text/markup.ts";

const MINUTE = 60_000;

describe("a lane's pause", () => {
  const limited = { lane: "codex", cause: "rate-limited", detail: "", retryAt: null };

  test("doubles each time, up to an hour", () => {
    let pause = null;
    const minutes = Array.from({ length: 6 }, () => {
      pause = planPause(limited, pause ?? undefined, 5 * MINUTE, pause?.until ?? 0);
      return (pause.until - pause.since) / MINUTE;
    });
    expect(minutes).toEqual([5, 10, 20, 40, 60, 60]);
  });

  test("ends when the provider says, and is no longer for runs that met the same limit", () => {
    const pause = planPause({ ...limited, retryAt: 300 * MINUTE }, undefined, MINUTE, 0);
    expect(pause.until).toBe(300 * MINUTE);
    expect(planPause(limited, pause, MINUTE, MINUTE)).toBe(pause);
  });

  test("waits for a person where the trouble is no rate limit", () => {
    const pause = planPause(limited, undefined, MINUTE, 0);
    expect(planPause({ ...limited, cause: "out-of-credit" }, pause, MINUTE, 1).until).toBeNull();
  });
});

describe("a run's usage", () => {
  const job = (kind, usage = {}) => ({
    input: { work: { kind } },
    result: { ...createBareResult("completed"), seconds: 5, usage: { ...UNKNOWN_USAGE, ...usage } },
  });
  const reported = job("agent", { inputTokens: 1000, outputTokens: 20, dollars: 0.5 });
  const said = (...jobs) => catalogue("en").handoff.spent(sumUsage(jobs)).source;

  test("is whole where only checks reported none", () => {
    expect(said(reported, job("checks"), reported)).toBe("15 s, tokens 2,000 in and 40 out, cost \\$1.00");
  });

  test("gives the agent's time apart from its set-up and the checks", () => {
    const agent = { ...reported, result: { ...reported.result, setupSeconds: 2 } };
    expect(said(agent, job("checks"))).toMatch(/^10 s \(the agent 3 s, set-up and checks 7 s\), tokens/);
  });

  test("is a lower bound where an agent reported none", () => {
    expect(said(reported, job("agent"))).toContain("or more");
  });

  test("is unknown, and not zero, figure by figure", () => {
    expect(said(job("agent", { inputTokens: 7 }))).toBe("5 s, tokens 7 in and unknown out, cost unknown");
  });
});

test("images are found however they are written, once each", () => {
  const body = visibleText(
    '![a](https://x.test/1 "title") ![b][Shot] <IMG width="3" SRC="https://x.test/3"> <!-- ![](https://x.test/hidden) -->' +
      "\n\n[shot]: https://x.test/2",
  );
  const urls = imageUrls([body, "![](https://x.test/1)", "![](<https://x.test/4>)"]);
  expect(urls).toEqual([1, 2, 3, 4].map((number) => `https://x.test/${number}`));
});
