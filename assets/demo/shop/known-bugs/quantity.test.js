import assert from "node:assert/strict";
import test from "node:test";
import { total } from "../src/cart.js";

test("three mugs cost three times as much as one", () => {
  assert.equal(total([{ price: 450, quantity: 3 }]), 1350);
});
