import { until } from "./until.ts";

export const COLUMNS = {
  backlog: "Backlog",
  waiting: "Waiting",
  ready: "Ready",
  running: "Running",
  review: "Review required",
  blocked: "Blocked",
  done: "Done",
};

/** A project that repositories can be connected to, with what people do on it and see. */
export class Board {
  constructor(stage, { columns = Object.values(COLUMNS), ...options } = {}) {
    this.stage = stage;
    this.project = stage.world.addProject({ columns, ...options });
  }

  /** A new repository on this board. */
  async repo(config = {}) {
    return this.connect(await this.stage.repo(), config);
  }

  /** Resolves once the App has read the config, since earlier drags are not orders. */
  async connect(repo, config = {}) {
    await configure(repo, { project: this.project.url, ...config });
    return repo;
  }

  drag(card, column, options) {
    this.project.drag(card.number, column, { repo: card.repo.fullName, ...options });
  }

  value(card, field = "Status") {
    return this.project.value(card.number, { repo: card.repo.fullName, field });
  }

  async shows(card, expected, field = "Status") {
    await until(
      () => `the ${field} of #${card.number} to be ${expected}. It is ${this.value(card, field)}`,
      () => this.value(card, field) === expected,
    );
  }

  async addTextField(name) {
    await this.stage
      .as()
      .graphql(
        "mutation($input: CreateProjectV2FieldInput!) { createProjectV2Field(input: $input) { clientMutationId } }",
        { input: { projectId: this.project.id, name, dataType: "TEXT" } },
      );
  }
}

/** Replaces the repository's config, and resolves once the App has read it. */
export async function configure(repo, config) {
  const path = "/contents/.github/laneway.yml";
  const text = JSON.stringify(config);
  const sha = (await repo.call(`GET ${path}`).catch(() => null))?.sha;
  await repo.call(`PUT ${path}`, { message: "Configure", content: btoa(text), sha });
  await until("the App to read the config", () =>
    repo.stage.inStore((store) =>
      store.repositories.all().some((each) => each.fullName === repo.fullName && each.configText === text),
    ),
  );
}

/** GitHub's times are whole seconds, so only this puts one action certainly after another. */
export function nextSecond() {
  const second = Math.floor(Date.now() / 1000);
  return until("the next second", () => Math.floor((Date.now() - 50) / 1000) > second);
}
