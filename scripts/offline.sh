#!/bin/sh
# Runs a command with loopback as its only network, an empty environment and a fresh home. Linux only.
set -eu

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT

# Anyone but root needs a user namespace in order to make a network namespace.
as_root=--map-root-user
[ "$(id -u)" = 0 ] && as_root=

env -i PATH="$PATH:/usr/sbin:/sbin" HOME="$home" LANG=C.UTF-8 \
  unshare $as_root --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
