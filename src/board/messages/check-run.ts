import type { Write } from "../model/effect.ts";
import { catalogue } from "./catalogue.ts";
import { type Delivery, fitted } from "./delivery.ts";
import { bullets, codeBlock, folded, paragraphs } from "./markdown.ts";
import { checkText, isFailing } from "./measured.ts";

export function checkRunFor(whole: Delivery, commit: string): Write {
  const words = catalogue(whole.language).handoff;
  const { checks, runId } = whole.handoff;
  const failed = checks.filter(isFailing).length;
  const summary = fitted(whole, ({ handoff, checkOutputs }) => {
    const outputs = checkOutputs.map(({ name, output }) => folded(words.checkOutput(name), codeBlock(output)));
    return paragraphs(bullets(handoff.checks.map((check) => checkText(check, words))), ...outputs).source;
  });
  return {
    type: "check-run",
    commit,
    runId,
    passed: failed === 0,
    title: words.checkRunTitle(failed, checks.length),
    summary,
  };
}
