import { expect, test } from "vitest";
import { NO_SPACE } from "../src/disk.ts";

test.for([
  ["fatal: unable to write loose object file: No space left on device\n", true],
  ["fatal: sha1 file 'index.lock' write error. Out of diskspace\nfatal: adding files failed\n", true],
  ["error: unable to index file 'No space left on device'\nfatal: adding files failed\n", false],
])("whether git speaks of a full disk in %j: %s", ([stderr, isFull]) => {
  expect(NO_SPACE.test(stderr)).toBe(isFull);
});
