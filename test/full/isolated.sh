#!/bin/sh
# Runs a command where only loopback exists, with a fresh home and nothing of the caller's environment.
#   test/full/isolated.sh COMMAND [ARGUMENT…]
set -eu

if [ $# -eq 0 ]; then
  echo "usage: $0 COMMAND [ARGUMENT…]" >&2
  exit 2
fi

system_path=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin
for program in unshare ip; do
  if ! PATH=$system_path command -v "$program" >/dev/null; then
    echo "$program is missing. Install util-linux and iproute2." >&2
    exit 1
  fi
done

# Not under /tmp, where Codex refuses to keep its helpers.
root=$(mktemp -d /var/tmp/laneway-isolated.XXXXXX)
trap 'chmod -R u+rwX "$root"; rm -rf "$root"' EXIT
trap 'exit 130' INT TERM
mkdir "$root/home" "$root/bin"

# Node's own folder may hold globally installed programs, so only these three are taken from it.
ln -s "$(node -p process.execPath)" "$root/bin/node"
for program in npm npx; do
  ln -s "$(command -v "$program")" "$root/bin/$program"
done

if [ "$(id -u)" -eq 0 ]; then
  set -- unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
else
  # Only root may bring loopback up; the inner namespace gives the caller's ids back.
  set -- unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh \
    unshare --map-user="$(id -u)" --map-group="$(id -g)" "$@"
fi

env -i HOME="$root/home" PATH="$root/bin:$system_path" LANG=C.UTF-8 "$@"
