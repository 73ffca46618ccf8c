import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAppAuth } from "@octokit/auth-app";
import { Octokit } from "@octokit/rest";
import { git } from "./git.js";
import { until } from "./rig.js";

/** Added to every API call. */
export const LATENCY_MS = 50;

const COLUMNS = ["Backlog", "Waiting", "Ready", "Running", "Review required", "Blocked", "Done"];
const FILES_PER_FOLDER = 50;
const LINES_PER_FILE = 60;

/** A simulated GitHub in a process of its own. */
export async function startGitHub(rig, { latencyMs = LATENCY_MS, niceness = 0 } = {}) {
  const dir = rig.folder("github");
  const command = ["nice", "-n", String(niceness), process.execPath, join(import.meta.dirname, "simulator-process.js")];
  const program = rig.launch([...command, JSON.stringify({ dir, latencyMs })], { cwd: dir, ipc: true });
  const replies = new Map();
  let asked = 0;
  program.child.on("message", ({ id, result }) => replies.set(id, { result }));

  async function replyTo(id) {
    const { result } = await program.until("the simulator", () => replies.get(id), 5);
    replies.delete(id);
    return result;
  }

  function ask(action, ...args) {
    program.child.send({ id: ++asked, action, args });
    return replyTo(asked);
  }

  const github = {
    ...(await replyTo(0)),
    ask,
    addProject: () => ask("addProject", { columns: COLUMNS }),
    async addRepository(name, { files = 200, add } = {}) {
      const from = files > 0 ? await sourceTree(rig.folder(name), files, add) : undefined;
      return new Repository(github, await ask("addRepository", { owner: "acme", name, from }));
    },
  };
  return github;
}

async function sourceTree(folder, files, add) {
  for (let file = 0; file < files; file++) {
    const parent = join(folder, "src", `part-${Math.floor(file / FILES_PER_FOLDER)}`);
    const lines = Array.from({ length: LINES_PER_FILE }, (_, line) => `export const value${line} = ${file * line};\n`);
    mkdirSync(parent, { recursive: true });
    writeFileSync(join(parent, `file-${file}.js`), lines.join(""));
  }
  await add?.(folder);
  await git(folder, "init", "--initial-branch=main");
  await git(folder, "-c", "core.bigFileThreshold=1", "add", "--all");
  await git(folder, "commit", "--quiet", "--message", "Add the sources");
  // Or these files would be written out in the middle of a measure.
  execFileSync("sync");
  return folder;
}

class Repository {
  constructor(github, { id, repo, cloneUrl, installationId }) {
    Object.assign(this, { github, id, fullName: repo, cloneUrl, installationId });
  }

  /** Calls a route under `/repos/OWNER/NAME`, by default as the maintainer. */
  async call(route, body, token = this.github.tokens.maintainer) {
    const [method, path] = route.split(" ");
    const response = await fetch(`${this.github.apiUrl}/repos/${this.fullName}${path}`, {
      method,
      headers: { authorization: `token ${token}` },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${route} gave ${response.status}: ${await response.text()}`);
    return response.json();
  }

  async appToken() {
    const { appId, privateKeyPath, apiUrl } = this.github;
    const { request } = new Octokit({ baseUrl: apiUrl });
    const auth = createAppAuth({ appId, privateKey: readFileSync(privateKeyPath, "utf8"), request });
    return (await auth({ type: "installation", installationId: this.installationId })).token;
  }

  /** Commits the config that makes this project the board of all its issues. */
  connect(project) {
    const content = btoa(JSON.stringify({ project: project.url, wholeBoard: true }));
    return this.call("PUT /contents/.github/laneway.yml", { message: "Connect the project", content });
  }

  addFile(path, text) {
    return this.call(`PUT /contents/${path}`, { message: `Add ${path}`, content: btoa(text) });
  }

  /** Opens issues without a webhook for any, and gives their numbers. */
  seedIssues(count, labels = []) {
    return this.github.ask("seedIssues", count, { repo: this.fullName, labels, body: "Please add a note." });
  }

  /** Gives the earliest time at which the label can have been on the issue. */
  async label(issue, label) {
    const labelledAt = Date.now() + LATENCY_MS;
    await this.call(`POST /issues/${issue}/labels`, { labels: [label] });
    return labelledAt;
  }

  /** When GitHub took the App's first new pull request since that time. */
  async pullRequestOpened(since) {
    const isCreation = ({ method, path, status }) => method === "POST" && path.endsWith("/pulls") && status === 201;
    const requests = () => this.github.ask("requestsSince", since);
    return (await until("a pull request", async () => (await requests()).find(isCreation), 200)).at;
  }
}
