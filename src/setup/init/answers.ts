import { randomBytes } from "node:crypto";
import { webAddress } from "../../config/units.ts";
import type { AppRequest } from "./registration.ts";

const WEBHOOK_PATH = "/api/github/webhooks";

/** GitHub refuses a longer name. */
const MAX_NAME_LENGTH = 34;
const APP_NAME = new RegExp(`^.{1,${MAX_NAME_LENGTH}}$`);
const NAME_HINT = `Use from 1 to ${MAX_NAME_LENGTH} characters.`;

const NONE = /^none$/i;

export type Billing = "api-key" | "subscription";

/** What the command line has answered already. Each question has a flag here. */
export interface InitFlags {
  config: string;
  org?: string;
  personal?: boolean;
  name?: string;
  webhookUrl?: string;
  proxyUrl?: string;
  webhooks: boolean;
  workflows?: boolean;
  billing?: Billing;
  sandbox: boolean;
  dataDir?: string;
  allowTempDataDir?: boolean;
  apiUrl?: string;
  port: number;
}

export interface Question {
  text: string;
  /** What a bare Enter stands for. */
  usual: string;
  /** The flags that answer it, for when there is no terminal to ask on. */
  flags: string;
}

export interface Dialogue {
  say(text: string): void;
  ask(question: Question): Promise<string>;
}

/** Asks until the answer has the right form. */
async function askFor(
  dialogue: Dialogue,
  question: Question,
  form: Pick<RegExp, "test">,
  hint: string,
): Promise<string> {
  const answer = await dialogue.ask(question);
  if (form.test(answer)) return answer;
  dialogue.say(hint);
  return askFor(dialogue, question, form, hint);
}

async function confirm(dialogue: Dialogue, text: string, flags: string): Promise<boolean> {
  const answer = await askFor(dialogue, { text, usual: "no", flags }, /^(y|yes|n|no)$/i, "Answer yes or no.");
  return /^y/i.test(answer);
}

export async function askBilling(flags: InitFlags, dialogue: Dialogue): Promise<Billing> {
  if (flags.billing !== undefined) return flags.billing;
  const text = "How do you pay for the agents: with a subscription or an api-key?";
  const question = { text, usual: "subscription", flags: "--billing" };
  const answer = await askFor(dialogue, question, /^(subscription|api.?key)$/i, "Answer subscription or api-key.");
  return /^api/i.test(answer) ? "api-key" : "subscription";
}

export function askToRunUnconfined(dialogue: Dialogue): Promise<boolean> {
  const text = "Run lanes without a sandbox? They could then read the App's key and all your files.";
  return confirm(dialogue, text, "--no-sandbox");
}

/** Where GitHub sends webhooks: to Laneway itself, to a relay, or nowhere. */
export interface Hook {
  url: string;
  relayed: boolean;
}

function hookAt(address: string): Hook {
  const url = new URL(address);
  if (url.pathname === "/") url.pathname = WEBHOOK_PATH;
  return { url: url.href, relayed: url.hostname === "smee.io" };
}

export async function askHook(flags: InitFlags, dialogue: Dialogue): Promise<Hook | null> {
  if (!flags.webhooks) return null;
  if (flags.proxyUrl !== undefined) return { url: flags.proxyUrl, relayed: true };
  if (flags.webhookUrl !== undefined) return hookAt(flags.webhookUrl);

  const text = "At which address can GitHub reach this machine? If you answer none, Laneway polls instead.";
  const question = { text, usual: "none", flags: "--webhook-url, --proxy-url or --no-webhooks" };
  const address = { test: (typed: string): boolean => NONE.test(typed) || webAddress.safeParse(typed).success };
  const answer = await askFor(dialogue, question, address, "Answer none, or an address that starts https://.");
  return NONE.test(answer) ? null : hookAt(answer);
}

async function askOrganization(flags: InitFlags, dialogue: Dialogue): Promise<string | null> {
  if (flags.personal || flags.org !== undefined) return flags.org ?? null;
  const text = "Which organization owns your repositories? If you answer none, the App goes on your personal account.";
  const question = { text, usual: "none", flags: "--org or --personal" };
  const answer = await askFor(
    dialogue,
    question,
    /^[\w-]+$/,
    "Write the organization's name as it appears in its address on GitHub.",
  );
  return NONE.test(answer) ? null : answer;
}

/** An App's name is unique across GitHub, and becomes the name of its bot. */
function askName(organization: string | null, dialogue: Dialogue): Promise<string> {
  const usual = `Laneway ${organization ?? randomBytes(3).toString("hex")}`.slice(0, MAX_NAME_LENGTH);
  const question = { text: "What is the App called?", usual, flags: "--name" };
  return askFor(dialogue, question, APP_NAME, NAME_HINT);
}

function askWorkflows(dialogue: Dialogue): Promise<boolean> {
  const text =
    "May lanes change .github/workflows? CI that an agent wrote would then run with the repository's secrets.";
  return confirm(dialogue, text, "--workflows or --no-workflows");
}

export async function askApp(
  flags: InitFlags,
  dialogue: Dialogue,
): Promise<Omit<AppRequest, "apiUrl" | "serverVersion" | "webhookUrl">> {
  const organization = await askOrganization(flags, dialogue);
  if (flags.name !== undefined && !APP_NAME.test(flags.name)) throw new Error(`--name: ${NAME_HINT}`);
  const name = flags.name ?? (await askName(organization, dialogue));
  return { organization, name, workflows: flags.workflows ?? (await askWorkflows(dialogue)) };
}
