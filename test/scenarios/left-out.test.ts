import { expect, test } from "vitest";
import { inReview } from "../support/conversation.ts";
import { useStage } from "../support/stage.ts";

const stage = useStage();

test("a check that passes only because of a git-ignored file says so, for as long as that file is there", async () => {
  const { card, handoff } = await inReview(stage, {
    config: { checks: { test: "[ ! -e cart.sh ] || sh cart.sh" } },
    files: { ".gitignore": "lib/\n" },
    script: `case $CALL in
      1) mkdir -p src/lib .GIT; echo : > src/lib/tax.sh; echo x > .GIT/notes; echo '. src/lib/tax.sh' > cart.sh ;;
      3) rm -r src .GIT ;;
    esac`,
  });
  const lines = `
- Changed, but not in the commit (ignored by git): \`src/lib/tax.sh\`
- Changed, but not in the commit (a name that git refuses): \`.GIT/\`
- The checks could see files that are not in the commit, so they may fail in a fresh checkout
`;
  expect(handoff).toMatchObject({ checks: [{ status: "passed" }], text: expect.stringContaining(lines) });
  expect((await card.pullRequest()).body).toContain(lines);

  await card.say("/lane revise Change nothing");
  expect((await card.handsOff(2)).text).toContain(lines);

  await card.say("/lane revise Remove them");
  const last = await card.handsOff(3);
  expect([last.leftOut, last.checks[0].status]).toEqual([undefined, "failed"]);
});
