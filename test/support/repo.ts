import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { Card } from "./card.ts";

/** A repository, with what people do in it. */
export class Repo {
  constructor(stage, owner, name) {
    this.stage = stage;
    this.owner = owner;
    this.name = name;
  }

  get fullName() {
    return `${this.owner}/${this.name}`;
  }

  /** Calls a route under `/repos/OWNER/NAME` as a person, and gives the reply's data. */
  async call(route, { by, ...parameters } = {}) {
    const [method, path] = route.split(" ");
    const paging = method === "GET" ? { per_page: 100 } : {};
    return (await this.stage.as(by).request(`${method} /repos/${this.fullName}${path}`, { ...paging, ...parameters }))
      .data;
  }

  /** Opens an issue. `script` is what a scripted lane does for it; with `lane` it is then labelled for that lane. */
  async issue({ title = "Add a greeting", script, lane, ...fields } = {}) {
    const card = this.card((await this.call("POST /issues", { title, ...fields })).number);
    if (script !== undefined) card.script(script);
    if (lane) await card.label(`lane:${lane}`);
    return card;
  }

  card(number) {
    return new Card(this, number);
  }

  /** What a scripted lane does for this repository's issues that have no script of their own. */
  script(text) {
    writeFileSync(join(this.stage.scripts, `${this.name}-default`), text);
  }

  pulls(state = "all") {
    return this.call("GET /pulls", { state });
  }

  /** Null where there is no such file. */
  async file(path, ref = "main") {
    const found = await this.call(`GET /contents/${path}`, { ref }).catch((error) => {
      if (error.status !== 404) throw error;
    });
    return found ? Buffer.from(found.content, "base64").toString() : null;
  }

  async branches() {
    return (await this.call("GET /branches")).map((branch) => branch.name);
  }

  /** The maintainer commits these files (null deletes one) with real git, and gets the commit's id. */
  async push(files, { branch = "main", from = branch, message = "Edit by hand" } = {}) {
    const folder = mkdtempSync(join(this.stage.dir, "checkout-"));
    const git = (...args) => this.git(folder, ...args);
    await git("clone", "--quiet", "--branch", from, this.remote, ".");
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      if (content === null) rmSync(join(folder, path));
      else writeFileSync(join(folder, path), content);
    }
    await git("add", "--all");
    await git("commit", "--quiet", "--message", message);
    await git("push", "--quiet", "origin", `HEAD:refs/heads/${branch}`);
    return git("rev-parse", "HEAD");
  }

  get remote() {
    const url = this.stage.github.info.cloneUrl.replace("acme/shop", this.fullName);
    return url.replace("//", `//x-access-token:${this.stage.tokens.maintainer}@`);
  }

  async git(cwd, ...args) {
    const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
    const identity = ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"];
    return (await execa("git", [...identity, ...args], { cwd, env, extendEnv: false })).stdout;
  }
}
