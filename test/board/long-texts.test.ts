import { expect, onTestFinished, test, vi } from "vitest";
import { parseCommand } from "../../src/board/orders/parse-command.ts";
import { parser } from "../../src/board/text/markup/parser.ts";
import { imageUrls, visibleText } from "../../src/board/text/markup.ts";
import { findReferences } from "../../src/board/text/mentions.ts";
import { rememberLongTexts } from "../../src/board/text/remember.ts";

test("twenty comments of 64 kB are parsed once each, however often and for whatever they are read", () => {
  const parse = vi.spyOn(parser.block, "parse");
  onTestFinished(() => parse.mockRestore());
  for (let event = 0; event < 3; event++) {
    for (let comment = 1; comment <= 20; comment++) {
      const body = `/lane revise See #${comment} ![](https://example.com/a.png)\n\n~~~\n`.padEnd(64_000, "x");
      expect(parseCommand(body, { lanes: {} }).verb).toBe("revise");
      expect(visibleText(body)).toContain(`See #${comment}`);
      expect(imageUrls([body])).toEqual(["https://example.com/a.png"]);
      expect(findReferences([body], "acme/shop")).toMatchObject([{ number: comment }]);
    }
  }
  expect(parse).toHaveBeenCalledTimes(20);
});

test("the text that was used longest ago is forgotten first", () => {
  const parsed = [];
  const read = rememberLongTexts((text) => ({ count: parsed.push(text[0]) }));
  for (const letter of "abcdaeab") read(letter.repeat(1_000_000));
  expect(parsed.join("")).toBe("abcdeb");
});
