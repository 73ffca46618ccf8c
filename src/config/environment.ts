import { createPrivateKey } from "node:crypto";
import { dirname, resolve } from "node:path";
import { getPrivateKey } from "@probot/get-private-key";
import { z } from "zod";
import { DEFAULT_CONFIG_FILE, readSettingsFile } from "./document.ts";
import { resolvePath } from "./paths.ts";
import { ConfigError, listProblems } from "./problems.ts";
import { webAddress } from "./units.ts";
import { readVariables, type VariableSource, type Variables, variableProblem } from "./variables.ts";
import { plainMessage } from "./wording.ts";

export { loadVariables, type Variables } from "./variables.ts";

export const PUBLIC_API_URL = "https://api.github.com";

const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"] as const;
const SET_UP = 'Run "laneway init" to register an App, or set it in .env.';

export const environmentSchema = z.object({
  APP_ID: z
    .string(`This is not set. ${SET_UP}`)
    .regex(/^[1-9]\d*$/, "This must be the number shown as App ID on the App's settings page.")
    .describe("The App's id."),
  PRIVATE_KEY: z
    .string()
    .optional()
    .describe("The App's key: PEM text, with real or `\\n` line breaks, or its base64."),
  PRIVATE_KEY_PATH: z.string().optional().describe("The file that holds the App's key, in place of `PRIVATE_KEY`."),
  WEBHOOK_SECRET: z
    .string()
    .optional()
    .describe("The secret that GitHub signs webhooks with. It is not needed with `webhooks: false`."),
  PORT: z
    .string()
    .refine((port) => /^\d+$/.test(port) && Number(port) <= 65_535, "Write a port number from 0 to 65535.")
    .default("3000")
    .describe("The port for webhooks and `/healthz`."),
  HOST: z.string().default("127.0.0.1").describe("The address to listen on."),
  LOG_LEVEL: z
    .preprocess((level) => String(level).toLowerCase(), z.enum(LOG_LEVELS))
    .default("info")
    .describe("How much is logged."),
  GITHUB_API_URL: webAddress.default(PUBLIC_API_URL).describe("For Enterprise Server, `https://HOST/api/v3`."),
  WEBHOOK_PROXY_URL: webAddress.optional().describe("A smee channel that relays webhooks to this machine."),
  PROJECTS_TOKEN: z.string().optional().describe("A classic personal token, for a personal account's project."),
  REDIS_URL: z
    .url({ protocol: /^rediss?$/, error: "Write an address like redis://:PASSWORD@HOST:6379." })
    .optional()
    .describe("Sends runs to workers through this Redis or Valkey server."),
});

export interface Environment {
  /** The process's variables over those of `.env`. */
  variables: Variables;
  appId: number;
  /** PEM text. */
  privateKey: string;
  webhookSecret?: string;
  port: number;
  host: string;
  logLevel: (typeof LOG_LEVELS)[number];
  /** Without a closing slash. */
  apiUrl: string;
  proxyUrl?: string;
  projectsToken?: string;
  redisUrl?: string;
  /** The key file, `.env` and the config file, which no lane may read. */
  secretFiles: string[];
}

function findKeyFile(source: VariableSource): string | null {
  const path = source.variables.PRIVATE_KEY_PATH;
  if (path === undefined) return null;
  const writtenInFile = source.file !== null && source.lineOf("PRIVATE_KEY_PATH") !== null;
  return resolvePath(writtenInFile ? dirname(source.file ?? ".") : ".", path);
}

function readPrivateKey(source: VariableSource, keyFile: string | null): string {
  const inline = source.variables.PRIVATE_KEY;
  const text = inline ?? (keyFile === null ? null : readSettingsFile(keyFile));
  if (text === null) throw new ConfigError(`PRIVATE_KEY_PATH: Neither this nor PRIVATE_KEY is set. ${SET_UP}`);
  try {
    const pem = getPrivateKey({ env: { PRIVATE_KEY: text } }) ?? text;
    return createPrivateKey(pem).export({ type: "pkcs1", format: "pem" }).toString();
  } catch {
    const message = "This is not an RSA private key. Use the whole .pem file from the App's settings page";
    if (inline === undefined) throw new ConfigError(variableProblem(source, "PRIVATE_KEY_PATH", `${message}.`));
    throw new ConfigError(variableProblem(source, "PRIVATE_KEY", `${message}, in quotes.`));
  }
}

/** All that the App needs from its environment, or a `ConfigError`. */
export function loadEnvironment(configFile: string = DEFAULT_CONFIG_FILE): Environment {
  const source = readVariables(configFile);
  const parsed = environmentSchema.safeParse(source.variables, { error: plainMessage });
  if (!parsed.success) {
    const lines = parsed.error.issues.map(({ path, message }) => variableProblem(source, String(path[0]), message));
    throw new ConfigError(listProblems(lines));
  }

  const settings = parsed.data;
  const keyFile = findKeyFile(source);
  return {
    variables: source.variables,
    appId: Number(settings.APP_ID),
    privateKey: readPrivateKey(source, keyFile),
    webhookSecret: settings.WEBHOOK_SECRET,
    port: Number(settings.PORT),
    host: settings.HOST,
    logLevel: settings.LOG_LEVEL,
    apiUrl: settings.GITHUB_API_URL.replace(/\/+$/, ""),
    proxyUrl: settings.WEBHOOK_PROXY_URL,
    projectsToken: settings.PROJECTS_TOKEN,
    redisUrl: settings.REDIS_URL,
    secretFiles: [keyFile, source.file, resolve(configFile)].filter((file) => file !== null),
  };
}

/** Without a secret, Probot would accept deliveries that are signed with a well-known word. */
export function requireWebhookSecret(environment: Environment): void {
  if (environment.webhookSecret !== undefined) return;
  const fix = 'Set it in .env to the App\'s webhook secret, or poll instead with "webhooks: false".';
  throw new ConfigError(`WEBHOOK_SECRET: This is not set, so anyone could forge a webhook. ${fix}`);
}
