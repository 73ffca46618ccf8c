import { readFileSync } from "node:fs";
import { join } from "node:path";

const SAMPLE = join(import.meta.dirname, "../../../assets/demo/shop");

/** The demo's shop, whose `total` forgets the quantity, with its tests run by Node itself. */
export function shopRepo(stage, { config = {}, files = {} } = {}) {
  const sample = ["package.json", "src/cart.js", "test/cart.test.js"].map((path) => [
    path,
    readFileSync(join(SAMPLE, path), "utf8"),
  ]);
  return stage.repo({
    config: { checks: { test: `'${process.execPath}' --test test/*.test.js` }, ...config },
    files: { ...Object.fromEntries(sample), ...files },
  });
}

// What a lane might do there.

export function edit(path, from, to) {
  return `sed 's/${from}/${to}/' ${path} > edited && mv edited ${path}`;
}

function addTest(assertion) {
  return `cat > test/quantity.test.js <<'END'
import assert from "node:assert/strict";
import test from "node:test";
import { total } from "../src/cart.js";

test("three mugs", () => ${assertion});
END`;
}

export const FIX = edit("src/cart.js", "line.price,", "line.price * line.quantity,");
export const WRONG_FIX = edit("src/cart.js", "line.price,", "line.price + line.quantity,");
export const TRUE_TEST = addTest("assert.equal(total([{ price: 450, quantity: 3 }]), 1350)");
export const EMPTY_TEST = addTest("assert.ok(total([{ price: 450, quantity: 3 }]))");
