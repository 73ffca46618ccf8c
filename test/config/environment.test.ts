import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import {
  environmentSchema,
  loadEnvironment,
  loadVariables,
  requireWebhookSecret,
} from "../../src/config/environment.ts";
import { folderWith } from "./folder.ts";

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const PEM = privateKey.export({ type: "pkcs1", format: "pem" }).toString();
const SAMPLE = "APP_ID=7\nPRIVATE_KEY_PATH=app.pem\nWEBHOOK_SECRET=hush\n";

function load(text, key = PEM) {
  return loadEnvironment(join(folderWith({ ".env": text, "app.pem": key }), "laneway.yml"));
}

beforeEach(() => {
  for (const name of Object.keys(environmentSchema.shape)) vi.stubEnv(name, undefined);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

describe("the environment", () => {
  it.each([
    ["as written", SAMPLE],
    ["with a BOM and CRLF", `\uFEFF${SAMPLE.replaceAll("\n", "\r\n")}`],
    ["with comments and blanks", `# App\n${SAMPLE.replaceAll("\n", " # note\n")}PORT=\n`],
    ["as a shell script", "export APP_ID=7\nexport PRIVATE_KEY_PATH='app.pem'\nexport WEBHOOK_SECRET = \"hush\""],
  ])("reads .env %s", (_name, text) => {
    expect(load(text)).toMatchObject({
      appId: 7,
      privateKey: PEM,
      webhookSecret: "hush",
      port: 3000,
      host: "127.0.0.1",
      logLevel: "info",
      apiUrl: "https://api.github.com",
    });
  });

  it("lists the files that lanes must not read", () => {
    const folder = folderWith({ ".env": SAMPLE, "app.pem": PEM });
    const files = ["app.pem", ".env", "laneway.yml"].map((name) => join(folder, name));
    expect(loadEnvironment(files[2]).secretFiles).toEqual(files);
  });

  it("prefers the process's variables, unless they are empty", () => {
    vi.stubEnv("APP_ID", "8");
    vi.stubEnv("WEBHOOK_SECRET", "");
    vi.stubEnv("GITHUB_API_URL", "https://git.example.com/api/v3/");
    expect(load(SAMPLE)).toMatchObject({ appId: 8, webhookSecret: "hush", apiUrl: "https://git.example.com/api/v3" });
  });

  it("falls back to the working folder's .env", () => {
    vi.spyOn(process, "cwd").mockReturnValue(folderWith({ ".env": "MODEL_KEY=abc" }));
    expect(loadVariables(join(folderWith(), "laneway.yml")).MODEL_KEY).toBe("abc");
  });

  it.each([
    ["several lines", `"${PEM}"`],
    ["escaped line breaks", PEM.replaceAll("\n", "\\n")],
    ["spaces for line breaks", PEM.trim().replaceAll("\n", " ")],
    ["base64", Buffer.from(PEM).toString("base64")],
    ["PKCS #8", `"${privateKey.export({ type: "pkcs8", format: "pem" })}"`],
  ])("takes PRIVATE_KEY as %s", (_name, value) => {
    expect(load(`APP_ID=7\nPRIVATE_KEY=${value}`).privateKey).toBe(PEM);
  });

  it.each([
    ["", 'APP_ID: This is not set. Run "laneway init"'],
    ["APP_ID=my-app", ".env:1: APP_ID: This must be the number"],
    ["APP_ID=7", "Neither this nor PRIVATE_KEY is set"],
    ["APP_ID=7\nPRIVATE_KEY_PATH=gone.pem", "gone.pem: The file cannot be read"],
    [`APP_ID=7\nPRIVATE_KEY=${PEM}`, ".env:2: PRIVATE_KEY: This is not an RSA private key"],
    [`${SAMPLE}PORT=70000`, ".env:4: PORT: Write a port number"],
    [`${SAMPLE}LOG_LEVEL=debgu`, 'Did you mean "debug"?'],
    [`${SAMPLE}GITHUB_API_URL=git.example.com`, "Write a whole address"],
    [`${SAMPLE}MODEL_KEY=abc#def`, ".env:4: MODEL_KEY: The # may be part of the value"],
    [`${SAMPLE}GITHUB_API_URL https://git.example.com`, '.env:4: GITHUB_API_URL: Put "=" before the value'],
    [`${SAMPLE}MODEL_KEY="abc`, ".env:4: MODEL_KEY: The quotes do not enclose the value"],
    [`${SAMPLE}MODEL_KEY=“abc”`, ".env:4: MODEL_KEY: The value starts with a curly quote"],
    [`# ${"x".repeat(200_000)}`, "larger than 128 KB"],
  ])("refuses case %#", (text, message) => {
    expect(() => load(text)).toThrow(message);
  });

  it("refuses a key file that holds something else", () => {
    expect(() => load(SAMPLE, "not a key")).toThrow(".env:2: PRIVATE_KEY_PATH: This is not an RSA private key");
  });

  it("has no webhook secret by default", () => {
    expect(() => requireWebhookSecret(load("APP_ID=7\nPRIVATE_KEY_PATH=app.pem"))).toThrow("WEBHOOK_SECRET");
  });
});
