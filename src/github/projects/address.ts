import type { Client } from "../transport/client.ts";
import type { Connection } from "../transport/connection.ts";

export interface ProjectAddress {
  personal: boolean;
  login: string;
  number: number;
}

/** Takes the address of the project or of one of its views. */
export function parseProjectUrl(url: string): ProjectAddress | null {
  const [, kind, login, number] = /\/(orgs|users)\/([\w-]+)\/projects\/(\d{1,9})(?:[/?#]|$)/.exec(url.trim()) ?? [];
  return login ? { personal: kind === "users", login, number: Number(number) } : null;
}

/** No App can reach a personal account's project, so that takes the projects token. Null where there is none. */
export function projectClient(connection: Connection, installationId: number, personal: boolean): Client | null {
  return personal ? connection.personal : connection.installation(installationId).client;
}
