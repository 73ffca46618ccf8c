import signJwt from "universal-github-app-jwt";
import { clock } from "../clock.ts";

/** auth-app's `createJwt`. It gives `correction`, in seconds, after GitHub has refused a JWT for its dates. */
type JwtSigner = (appId: string | number, correction?: number) => Promise<{ jwt: string; expiresAt: string }>;

/** GitHub accepts a JWT for ten minutes of its own time, so it is dated by Laneway's clock and not the machine's. */
export function createJwtSigner(privateKey: string): JwtSigner {
  return async (id, correction) => {
    const time = correction === undefined ? clock.now() : clock.machine() + correction * 1000;
    const { token, expiration } = await signJwt({ id, privateKey, now: Math.floor(time / 1000) });
    return { jwt: token, expiresAt: new Date(expiration * 1000).toISOString() };
  };
}
