import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Hono } from "hono";
import { etag } from "hono/etag";
import { getMimeType } from "hono/utils/mime";

const FOLDER = fileURLToPath(new URL("../../assets/dashboard", import.meta.url));

const FROM_PACKAGES = {
  "idiomorph.js": "idiomorph/dist/idiomorph.esm.js",
  "inter.woff2": "@fontsource-variable/inter/files/inter-latin-wght-normal.woff2",
};

/** Styles, scripts and the typeface. They say nothing of any board, and the page that asks for the token needs them. */
export function assetRoutes(): Hono {
  const { resolve } = createRequire(import.meta.url);
  const files = new Map(readdirSync(FOLDER).map((name) => [name, join(FOLDER, name)]));
  for (const [name, source] of Object.entries(FROM_PACKAGES)) files.set(name, resolve(source));

  return new Hono().get("/:name", etag(), async (context) => {
    const file = files.get(context.req.param("name"));
    if (file === undefined) return context.text("There is no such asset.\n", 404);
    const headers = { "content-type": getMimeType(file) ?? "application/octet-stream", "cache-control": "no-cache" };
    return context.body(new Uint8Array(await readFile(file)), 200, headers);
  });
}
