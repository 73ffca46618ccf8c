import { code, type Markdown, md } from "../../text/markdown.ts";

/** Stacked pull requests. */
export const stack = {
  heading: md`**This pull request is part of a stack**, in which each shows only its own change. Merge them in this order:`,
  own: (pullRequest: number): Markdown => md`#${pullRequest} (this one)`,
  order: (names: Markdown): Markdown => md`Its pull request is part of a stack. Merge in this order: ${names}`,
  buildsOn: (names: Markdown): Markdown => md`It builds on work that is still in review: ${names}`,
  updated: (base: string): Markdown =>
    md`Laneway brought the branch up to date with ${code(base)} and checked it again. No model ran.`,
  republished: md`The last pull request was merged into a branch that does not reach the base, so this one carries the same change. No model ran.`,
};
