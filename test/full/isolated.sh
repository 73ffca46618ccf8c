#!/bin/sh
# Runs a command where only loopback exists, with a fresh home and nothing of the caller's environment.
#   test/full/isolated.sh COMMAND [ARGUMENT…]
set -eu

if [ $# -eq 0 ]; then
  echo "usage: $0 COMMAND [ARGUMENT…]" >&2
  exit 2
fi

system_path=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin
for program in unshare ip mount; do
  if ! PATH=$system_path command -v "$program" >/dev/null; then
    echo "$program is missing. Install util-linux, mount and iproute2." >&2
    exit 1
  fi
done

# Not under /tmp, where Codex refuses to keep its helpers.
root=$(mktemp -d /var/tmp/laneway-isolated.XXXXXX)
trap 'chmod -R u+rwX "$root"; rm -rf "$root"' EXIT
trap 'exit 130' INT TERM
mkdir "$root/home" "$root/bin" "$root/t"
# Some tests give up root, and must still reach their files.
chmod 711 "$root"

# Node's own folder may hold globally installed programs, so only these three are taken from it.
ln -s "$(node -p process.execPath)" "$root/bin/node"
for program in npm npx; do
  ln -s "$(command -v "$program")" "$root/bin/$program"
done

# Temporary files stay in memory, since the tests write and delete a great many small ones.
prepare='ip link set lo up && mount -t tmpfs -o size=8g tests "$TMPDIR" && exec "$@"'
if [ "$(id -u)" -eq 0 ]; then
  set -- unshare --net --mount sh -c "$prepare" sh "$@"
else
  # Only root may bring loopback up or mount; the inner namespace gives the caller's ids back.
  set -- unshare --map-root-user --net --mount sh -c "$prepare" sh \
    unshare --map-user="$(id -u)" --map-group="$(id -g)" "$@"
fi

env -i HOME="$root/home" TMPDIR="$root/t" PATH="$root/bin:$system_path" LANG=C.UTF-8 "$@"
