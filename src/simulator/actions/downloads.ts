import { secret } from "../network/auth.ts";
import type { Download, Hub } from "../state/hub.ts";

/** A link that needs no credential and soon stops working. */
export function signedLink(hub: Hub, name: string, download: Download, lifetimeMs: number): string {
  const signature = secret(16);
  hub.signedLinks.set(signature, { ...download, expiresAt: Date.now() + lifetimeMs });
  return `${hub.origin}/signed-downloads/${name}?jwt=${signature}`;
}
