import { NO_COMMIT } from "./bare.ts";

/**
 * Refuses a push as GitHub does. BRANCH_RULES holds words of the form `type:pattern`, and GUARD_WORKFLOWS is set for
 * an App without the `workflows` permission. A new branch is compared with the default branch where it forked.
 */
export const PRE_RECEIVE = `#!/bin/sh
set -f
violation() {
  echo "error: GH013: Repository rule violations found for $ref."
  echo "- $1"
  exit 1
}
unsigned() {
  for commit in $(git rev-list "$new" --not --all); do
    git cat-file commit "$commit" | sed '/^$/q' | grep -q '^gpgsig' || return 0
  done
  return 1
}
while read -r old new ref; do
  action=update
  [ "$old" = ${NO_COMMIT} ] && action=creation
  [ "$new" = ${NO_COMMIT} ] && action=deletion
  for rule in $BRANCH_RULES; do
    case "$ref" in refs/heads/\${rule#*:}) ;; *) continue ;; esac
    case "\${rule%%:*} $action" in
      "creation creation") violation "Cannot create ref due to creations being restricted." ;;
      "update update") violation "Cannot update this protected ref." ;;
      "deletion deletion") violation "Cannot delete this branch" ;;
      "pull_request update") violation "Changes must be made through a pull request." ;;
      "non_fast_forward update") git merge-base --is-ancestor "$old" "$new" || violation "Cannot force-push to this branch" ;;
      "required_signatures creation" | "required_signatures update") unsigned && violation "Commits must have verified signatures." ;;
    esac
  done
  [ -n "$GUARD_WORKFLOWS" ] && [ $action != deletion ] || continue
  range="$old..$new"
  [ $action = creation ] && range="HEAD...$new"
  file=$(git diff --name-only --diff-filter=d "$range" -- .github/workflows 2>/dev/null | head -n 1)
  if [ -n "$file" ]; then
    echo "refusing to allow a GitHub App to create or update workflow \\\`$file\\\` without \\\`workflows\\\` permission"
    exit 1
  fi
done
`;

/** Records which refs this very push moved, since several can run at once. */
export const POST_RECEIVE = `#!/bin/sh
cat > "$PUSH_RECORD"
`;
