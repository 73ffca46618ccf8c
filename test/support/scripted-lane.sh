# A lane that runs the script which a test wrote for this issue, and keeps each task it was given.
# Scripts can use $CALL (1, 2, … for the issue), `report JSON`, and `hold NAME`, which waits for the test's release.
CARD="$1/${LANEWAY_REPO#*/}-$LANEWAY_ISSUE"
mkdir -p "$CARD"
CALL=1
until mkdir "$CARD/call-$CALL" 2>/dev/null; do CALL=$((CALL + 1)); done
env >"$CARD/call-$CALL/env"
cat >"$CARD/call-$CALL/task"

report() { printf '%s' "$1" >"$LANEWAY_RESULT"; }
hold() {
  touch "$CARD/holding-${1:-it}"
  until [ -e "$CARD/released-${1:-it}" ] || [ ! -d "$CARD" ]; do sleep 0.05; done
}

if [ -e "$CARD/script" ]; then
  . "$CARD/script"
elif [ -e "${CARD%-*}-default" ]; then
  . "${CARD%-*}-default"
else
  echo "call $CALL" >>"issue-$LANEWAY_ISSUE.txt"
fi
