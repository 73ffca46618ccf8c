import type { Language } from "../../config/repository.ts";
import { comments } from "./en/comments.ts";
import { handoff } from "./en/handoff.ts";
import { reasons } from "./en/reasons.ts";
import { replies } from "./en/replies.ts";
import { chinese } from "./zh/index.ts";

const english = { reasons, replies, comments, handoff };

/** All that Laneway posts. English is the model: a language that lacks a message does not compile. */
export type Catalogue = typeof english;

const CATALOGUES: Record<Language, Catalogue> = { en: english, "zh-CN": chinese };

export function catalogue(language: Language): Catalogue {
  return CATALOGUES[language];
}
