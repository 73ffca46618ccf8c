import { expect, it, onTestFinished } from "vitest";
import { startSimulator } from "../../src/simulator/index.ts";
import { folderWith } from "../config/folder.ts";
import { laneway } from "../setup/command-line.ts";

it("names the flag for a port that is taken", async () => {
  const simulator = await startSimulator({ dir: folderWith() });
  onTestFinished(() => simulator.close());
  const { stderr } = await laneway(["simulate", "--dir", "github", "--port", new URL(simulator.info.apiUrl).port]);
  expect(stderr).toMatch(/already in use .*\. Choose another with --port\.$/);
});

it("validates the file that LANEWAY_CONFIG names", async () => {
  const cwd = folderWith({ "other.yml": "dataDir: /var/lib/laneway" });
  const { stdout } = await laneway(["validate"], { cwd, env: { LANEWAY_CONFIG: "other.yml" } });
  expect(stdout).toBe("other.yml is a valid operator's file.");
});
