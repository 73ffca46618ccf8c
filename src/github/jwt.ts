import signJwt from "universal-github-app-jwt";
import { clock } from "../clock.ts";

/** auth-app's `createJwt`. After GitHub has refused a JWT's dates, it says how far ahead GitHub is, to a second. */
type JwtSigner = (appId: string | number, correction?: number) => Promise<{ jwt: string; expiresAt: string }>;

/** GitHub accepts a JWT for ten minutes of its own time, so it is dated by Laneway's clock and not the machine's. */
export function createJwtSigner(privateKey: string): JwtSigner {
  return async (id, correction) => {
    if (correction !== undefined) clock.set(clock.machine() + (correction - 1) * 1000);
    const { token, expiration } = await signJwt({ id, privateKey, now: Math.floor(clock.now() / 1000) });
    return { jwt: token, expiresAt: new Date(expiration * 1000).toISOString() };
  };
}
