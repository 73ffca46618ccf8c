import { rmSync, statSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { sampleBoard } from "../reports/sample.ts";
import { serve } from "./serve.ts";

const PATHS = [
  "/",
  "/runs",
  "/lanes",
  "/workspaces",
  "/report",
  "/cards/1/1",
  "/cards/acme/shop/1",
  "/runs/run-1/log",
  "/metrics",
];

function statusWithHost(url: string, host: string) {
  return new Promise((resolve, reject) => {
    get(url, { headers: { host } }, (response) => resolve(response.resume().statusCode)).on("error", reject);
  });
}

describe("access to the dashboard", () => {
  it("needs the token everywhere, in the link or as a bearer token", async () => {
    const board = sampleBoard();
    board.run(board.merged(1, { title: "Private plans" }));
    const dashboard = await serve(board);

    for (const path of PATHS) {
      for (const query of ["", "?token=", "?token=wrong"]) {
        const refused = await fetch(dashboard.origin + path + query);
        expect(refused.status, path + query).toBe(401);
        expect(await refused.text()).not.toMatch(/Private plans|acme/);
      }
      expect((await dashboard.get(path)).status, path).toBe(200);
    }
    const linked = await fetch(dashboard.url);
    expect(await linked.text()).toContain("Private plans");
    expect(linked.headers.get("set-cookie")).toBeNull();
    expect(linked.headers.get("cache-control")).toBe("no-store");
    expect(linked.headers.get("referrer-policy")).toBe("no-referrer");
    expect(linked.headers.get("content-security-policy")).toMatch(/^default-src 'none';(?!.*(unsafe|http))/);
  });

  it("refuses a Host that is not its own, even with the token", async () => {
    const { url } = await serve(sampleBoard());
    const hosts = ["localhost:9000", "[::1]:9000", "LOCALHOST", "other.test", "localhost.other.test", "192.0.2.1"];
    expect(await Promise.all(hosts.map((host) => statusWithHost(url, host)))).toEqual([200, 200, 200, 403, 403, 403]);
  });

  it("serves its listed assets and no other file", async () => {
    const { origin, text } = await serve(sampleBoard());
    const linked = [...(await text("/")).matchAll(/"(\/assets\/[^"]+)"/g)].map((match) => match[1]);
    for (const path of [...linked, "/assets/idiomorph.js", "/assets/inter.woff2"]) {
      expect((await fetch(origin + path)).status, path).toBe(200);
    }
    expect((await fetch(`${origin}/assets/..%2F..%2Fpackage.json`)).status).toBe(404);
  });

  it("keeps its token across restarts, in private files, until that file is deleted", async () => {
    const board = sampleBoard();
    const first = await serve(board);
    for (const file of ["dashboard.token", "dashboard.json"]) {
      expect(statSync(join(board.config.dataDir, file)).mode & 0o777).toBe(0o600);
    }
    await first.close();
    const second = await serve(board);
    await second.close();
    rmSync(join(board.config.dataDir, "dashboard.token"));

    expect(second.token).toBe(first.token);
    expect((await serve(board)).token).not.toBe(first.token);
  });

  it("takes the same free port after a restart, or another if somebody has it by then", async () => {
    const board = sampleBoard();
    const first = await serve(board);
    await first.close();
    const second = await serve(board);
    expect(second.url).toBe(first.url);

    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    expect((await serve(board)).origin).not.toBe(first.origin);
    expect(warn).toHaveBeenCalledWith(expect.stringMatching(/port \d+ is taken, so it has moved to \d+/));
  });

  it("names the fix when its port is taken", async () => {
    const { origin } = await serve(sampleBoard());
    const rival = sampleBoard(`dashboard: { port: ${new URL(origin).port} }`);
    await expect(serve(rival)).rejects.toThrow(/EADDRINUSE.*Change dashboard\.host or dashboard\.port/);
  });
});
