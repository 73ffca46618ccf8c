import assert from "node:assert/strict";
import test from "node:test";
import { total } from "../src/cart.js";

test("an empty cart costs nothing", () => {
  assert.equal(total([]), 0);
});

test("one item costs its price", () => {
  assert.equal(total([{ price: 450, quantity: 1 }]), 450);
});
