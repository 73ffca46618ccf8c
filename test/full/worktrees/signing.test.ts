import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { AUTHOR, createWorld, git, PERSON, read, write } from "../../worktrees/world.ts";

test("a commit is signed with the operator's SSH key", async () => {
  const world = createWorld(undefined, (root) => ({ signing: { format: "ssh", key: join(root, "key") } }));
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(world.root, "key")]);
  write(world.root, { signers: `${AUTHOR.email} ${read(world.root, "key.pub")}` });

  const id = await world.composed({ "b.txt": "b" });

  const signers = `gpg.ssh.allowedSignersFile=${join(world.root, "signers")}`;
  expect(git(world.clone, "-c", signers, "log", "-1", "--format=%G? %GS", id)).toBe(`G ${AUTHOR.email}`);
});

test("a commit is signed with the operator's OpenPGP key", async () => {
  const home = mkdtempSync(join(tmpdir(), "gnupg-"));
  const env = { ...PERSON, GNUPGHOME: home };
  vi.stubEnv("GNUPGHOME", home);
  onTestFinished(() => {
    execFileSync("gpgconf", ["--kill", "gpg-agent"], { env });
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true, force: true });
  });
  execFileSync("gpg", ["-q", "--batch", "--passphrase", "", "--quick-gen-key", AUTHOR.email, "ed25519"], { env });
  const world = createWorld(undefined, () => ({ signing: { format: "openpgp", key: AUTHOR.email } }));

  const id = await world.composed({ "b.txt": "b" });

  const verdict = execFileSync("git", ["log", "-1", "--format=%G?", id], { cwd: world.clone, env, encoding: "utf8" });
  expect(verdict).toBe("G\n");
});

test("a key that cannot sign gives no commit, and says why", async () => {
  const world = createWorld(undefined, (root) => ({ signing: { format: "ssh", key: join(root, "absent-key") } }));

  const composed = await world.compose(await world.work({ "b.txt": "b" }));

  expect(composed).toEqual({ kind: "unsigned", detail: expect.stringContaining("absent-key") });
  expect(world.kept("composed")).toEqual([]);
});
