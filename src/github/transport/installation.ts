import type { Secrets } from "../../board/ports/runner.ts";
import { Client, type ClientSettings } from "./client.ts";
import { mintToken, type Token, TokenSlot, withFreshTokens } from "./tokens.ts";
import type { Params, Wire } from "./wire.ts";

export interface InstallationSettings extends ClientSettings {
  app: Client;
  wire: Wire;
  secrets: Secrets;
}

/** One installation's client and tokens. Each has limits of its own, so a busy one holds up no other. */
export class Installation {
  readonly client: Client;
  readonly #mint: (scope: Params) => Promise<Token>;
  readonly #apiToken = new TokenSlot(() => this.#mint({}));
  readonly #gitTokens = new Map<string, TokenSlot>();

  constructor(id: number, settings: InstallationSettings) {
    this.#mint = (scope): Promise<Token> => mintToken(settings.app, settings.secrets, id, scope);
    this.client = new Client(withFreshTokens(settings.wire, this.#apiToken), settings);
  }

  async gitToken(repositoryId: number, access: "read" | "write", rejected?: string): Promise<string> {
    const key = `${repositoryId} ${access}`;
    const slot = this.#gitTokens.get(key) ?? new TokenSlot(() => this.#mintForGit(repositoryId, access));
    this.#gitTokens.set(key, slot);
    if (rejected) slot.discard(rejected);
    return (await slot.get()).value;
  }

  async #mintForGit(repositoryId: number, access: "read" | "write"): Promise<Token> {
    await this.client.limits.clear();
    // Asking for a permission that the installation lacks is refused outright.
    const workflows = access === "write" ? (await this.#apiToken.get()).permissions.workflows : undefined;
    return this.#mint({ repository_ids: [repositoryId], permissions: { contents: access, workflows } });
  }
}
