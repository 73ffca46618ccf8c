import { isDeepStrictEqual } from "node:util";
import type { Octokit } from "@octokit/rest";
import { z } from "zod";
import { REPOSITORY_CONFIG_PATH } from "../../config/repository.ts";
import { orNull } from "../clients.ts";
import { ok, type Verdict, warning } from "./finding.ts";

const patternSchema = z.object({ operator: z.string(), pattern: z.string(), negate: z.boolean().default(false) });
const ruleSchema = z.object({ type: z.string(), parameters: patternSchema.optional().catch(undefined) });
const classicReply = z.object({
  repository: z.object({ ref: z.object({ refUpdateRule: z.object({ requiresSignatures: z.boolean() }) }) }),
});

type Pattern = z.infer<typeof patternSchema>;
type Rule = z.infer<typeof ruleSchema>;

/** What Laneway would push for a card. */
export interface ExampleCommit {
  branch: string;
  base: string;
  message: string;
  email: string;
  signed: boolean;
}

/** The rules under which a branch cannot be made, or pushed to a second time. */
const BLOCKING_RULES = ["creation", "update", "pull_request", "required_status_checks"];

const EMAIL = { noun: "email", of: "email", fix: 'Set "committer" in laneway.yml.' } as const;
const PATTERN_RULES: Record<string, { noun: string; of: "branch" | "message" | "email"; fix: string }> = {
  branch_name_pattern: { noun: "name", of: "branch", fix: `Change "branch" in ${REPOSITORY_CONFIG_PATH}.` },
  commit_message_pattern: {
    noun: "message",
    of: "message",
    fix: `Change "commitMessage" in ${REPOSITORY_CONFIG_PATH}.`,
  },
  commit_author_email_pattern: EMAIL,
  committer_email_pattern: EMAIL,
};

const OPERATORS: Record<string, { verb: string; test(text: string, pattern: string): boolean }> = {
  starts_with: { verb: "start with", test: (text, pattern) => text.startsWith(pattern) },
  ends_with: { verb: "end with", test: (text, pattern) => text.endsWith(pattern) },
  contains: { verb: "contain", test: (text, pattern) => text.includes(pattern) },
  regex: { verb: "match", test: (text, pattern) => fromRe2(pattern).test(text) },
};

const CLASSIC_QUERY = `query ($owner: String!, $repo: String!, $ref: String!) {
  repository(owner: $owner, name: $repo) { ref(qualifiedName: $ref) { refUpdateRule { requiresSignatures } } }
}`;

/** A branch's rulesets, and what classic protection shows to anyone. Its other settings need `administration`. */
export async function readRules(
  client: Octokit,
  where: { owner: string; repo: string },
  branch: string,
): Promise<Rule[]> {
  // A plan or a server without rulesets refuses the question.
  const listed = await orNull(
    client.paginate(client.repos.getBranchRules, { ...where, branch, per_page: 100 }),
    [403, 404],
  );
  const classic = await client
    .graphql(CLASSIC_QUERY, { ...where, ref: `refs/heads/${branch}` })
    .catch((error: Error) => ("errors" in error ? null : Promise.reject(error)));
  const signatures = classicReply.safeParse(classic).data?.repository.ref.refUpdateRule.requiresSignatures;
  return [...ruleSchema.array().parse(listed ?? []), ...(signatures ? [{ type: "required_signatures" }] : [])];
}

/** GitHub's patterns are RE2's, which put flags at the front and have other anchors. What else differs, throws. */
function fromRe2(pattern: string): RegExp {
  const [, flags = "", source = ""] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(pattern) ?? [];
  if (/\[:\w+:\]|\\[pPQ]/.test(source)) throw new SyntaxError("JavaScript would misread this pattern.");
  const anchors: Record<string, string> = { "\\A": "(?<![^])", "\\z": "(?![^])" };
  return new RegExp(
    source.replace(/\\./g, (escaped) => anchors[escaped] ?? escaped),
    flags,
  );
}

/** Null where the pattern cannot be applied here. */
function satisfies(text: string, { operator, pattern, negate }: Pattern): boolean | null {
  try {
    const matches = OPERATORS[operator]?.test(text, pattern);
    return matches === undefined ? null : matches !== negate;
  } catch {
    return null;
  }
}

/** What the rule has against the commit, and the fix. `place` names the commits that it governs. */
function findObjection({ type, parameters }: Rule, example: ExampleCommit, place: string): [string, string][] {
  if (type === "required_signatures" && !example.signed) {
    return [[`Commits ${place} must be signed.`, 'Set "signing" and "committer" in laneway.yml.']];
  }
  const rule = PATTERN_RULES[type];
  if (!rule || !parameters) return [];
  const text = example[rule.of];
  const satisfied = satisfies(text, parameters);
  if (satisfied) return [];
  const subject = rule.of === "branch" ? "A card's branch name" : `The ${rule.noun} of a commit ${place}`;
  const verb = `${parameters.negate ? "not " : ""}${OPERATORS[parameters.operator]?.verb ?? parameters.operator}`;
  const ours = `Laneway's is like ${JSON.stringify(text)}${satisfied === null ? ", and doctor cannot judge it" : ""}.`;
  return [[`${subject} must ${verb} "${parameters.pattern}". ${ours}`, rule.fix]];
}

/** These are only warnings, since GitHub lists a rule even where the App may bypass it. */
export function rulesVerdict(example: ExampleCommit, onBranch: Rule[], onBase: Rule[]): Verdict {
  const { branch, base } = example;
  const objections = [
    ...onBranch.flatMap((rule) => findObjection(rule, example, `on ${branch}`)),
    ...onBase
      .filter((rule) => rule.type !== "branch_name_pattern" && !onBranch.some((same) => isDeepStrictEqual(same, rule)))
      .flatMap((rule) => findObjection(rule, example, `merged into ${base}`)),
  ];
  const blocking = onBranch.map(({ type }) => type).filter((type) => BLOCKING_RULES.includes(type));
  if (blocking.length > 0) {
    const fix = 'Leave such branches out of the ruleset, let the App bypass it, or change "branch".';
    objections.unshift([`Rules will refuse pushes to ${branch}: ${blocking.join(", ")}.`, fix]);
  }
  if (objections.length === 0) return ok(`No rule blocks ${branch}, or its merge into ${base}.`);
  const messages = new Set(objections.map(([message]) => message));
  return warning([...messages].join("\n"), [...new Set(objections.map(([, fix]) => fix))].join(" "));
}
