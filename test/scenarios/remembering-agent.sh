#!/bin/sh
# Speaks as Claude Code does, and writes down which conversation it was told to resume.
cat >/dev/null
conversation=new
while [ $# -gt 0 ]; do
  [ "$1" != --resume ] || conversation=$2
  shift
done
echo "$conversation" >>conversations.txt
echo '{"type":"system","subtype":"init","session_id":"first-conversation"}'
echo '{"type":"result","subtype":"success","is_error":false,"result":"Done."}'
