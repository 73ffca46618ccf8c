import { availableParallelism, devNull } from "node:os";
import { delimiter, isAbsolute } from "node:path";

export type GitVariables = Record<string, string>;

/** All that git takes from the operator's environment: how to reach the network, and whom to trust there. */
const INHERITED = [
  ...["http_proxy", "https_proxy", "all_proxy", "no_proxy"].flatMap((name) => [name, name.toUpperCase()]),
  ...["SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_PROXY_SSL_CAINFO"],
  "TMPDIR",
];

/** A transfer that moves nothing for this long is given up. */
const STALL_SECONDS = 60;

/** Writing files is most of a large checkout. Past a few writers the disk is the limit. */
const CHECKOUT_WORKERS = Math.min(availableParallelism(), 4);
/** With fewer files than this, starting the writers costs more than they save. */
const PARALLEL_CHECKOUT_FILES = 1000;

const ISOLATION = {
  HOME: devNull,
  LC_ALL: "C",
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ATTR_NOSYSTEM: "1",
  GIT_ALLOW_PROTOCOL: "https:http:file",
  GIT_LITERAL_PATHSPECS: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_TERMINAL_PROMPT: "0",
};

const SETTINGS: GitVariables = {
  "checkout.workers": String(CHECKOUT_WORKERS),
  "checkout.thresholdForParallelism": String(PARALLEL_CHECKOUT_FILES),
  "core.hooksPath": devNull,
  "core.fsmonitor": "false",
  "core.fsync": "objects,reference",
  "core.fsyncMethod": "batch",
  "core.quotePath": "false",
  "core.safecrlf": "false",
  "gc.auto": "0",
  "maintenance.auto": "false",
  "http.lowSpeedLimit": "1",
  "http.lowSpeedTime": String(STALL_SECONDS),
};

export function inherit(names: string[]): GitVariables {
  return Object.fromEntries(names.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])));
}

/** A relative entry would find programs in the workspace that git runs in. */
export function listProgramFolders(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
}

/** The `PATH` for git and the other programs that Laneway itself runs. */
export function buildProgramPath(): string {
  return listProgramFolders().join(delimiter);
}

export function buildGitSettings(settings: GitVariables = {}): GitVariables {
  return { ...SETTINGS, ...settings };
}

/** Git's whole environment. Settings travel in it, so that a token is in no argument and no file. */
export function buildGitEnvironment(settings: GitVariables = {}): GitVariables {
  const entries = Object.entries(buildGitSettings(settings));
  const numbered = entries.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    ...inherit(INHERITED),
    ...ISOLATION,
    ...Object.fromEntries(numbered),
    GIT_CONFIG_COUNT: String(entries.length),
    PATH: buildProgramPath(),
  };
}
