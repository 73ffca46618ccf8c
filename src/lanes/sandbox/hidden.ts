import { homedir, tmpdir, userInfo } from "node:os";
import { isAbsolute } from "node:path";
import type { OperatorConfig } from "../../config/operator.ts";
import { getCopiesFolder } from "../../config/running.ts";
import { resolvePaths } from "../host/files.ts";

/** Where the sockets of Docker, systemd, D-Bus, ssh-agent, tmux and the like are: each is a way out of a sandbox. */
const SOCKET_FOLDERS = [
  "/run",
  "/var/run",
  "/tmp",
  "/var/tmp",
  "/var/lib/incus",
  "/var/lib/lxd",
  "/var/snap/lxd",
  "/nix/var/nix/daemon-socket",
];

/** What programs need from inside those folders: name resolution, and NixOS's whole system. */
export const SYSTEM_PATHS = ["/etc/resolv.conf", "/run/current-system"];

/** What no program may read unless its policy says so. Resolved for each launch, since files come and go. */
export function listHiddenPaths(config: OperatorConfig, named: string[]): string[] {
  const { SSH_AUTH_SOCK, XDG_RUNTIME_DIR, GNUPGHOME, DOCKER_HOST, CREDENTIALS_DIRECTORY } = process.env;
  const sockets = [...SOCKET_FOLDERS, SSH_AUTH_SOCK, XDG_RUNTIME_DIR, DOCKER_HOST?.replace("unix://", "")];
  const keys = [config.signing?.key, config.signing?.key.replace(/\.pub$/, ""), GNUPGHOME, CREDENTIALS_DIRECTORY];
  const copied = Object.values(config.repositories).flatMap((grants) => Object.values(grants.copy));
  const own = [config.dataDir, getCopiesFolder()];
  const candidates = [...own, homedir(), findAccountHome(), tmpdir(), ...sockets, ...keys, ...copied];
  const absolute = candidates.filter((path): path is string => path !== undefined && isAbsolute(path));
  // A service account's home is sometimes the root folder itself.
  return resolvePaths([...named, ...absolute]).filter((path) => path !== "/");
}

function findAccountHome(): string | undefined {
  try {
    return userInfo().homedir;
  } catch {
    // A container may run under an id that has no account.
    return undefined;
  }
}
