#!/bin/bash
# shellcheck shell=bash
# Runs a command as a contributor without root or Docker would, in a copy of the checkout that is theirs.
#
#   ordinary-user.sh COMMAND...
#
# Needs root. The account exists only in private namespaces, which have no network but loopback and end with the command.
# So run `npm test` as root first, which fetches Claude Code.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
name=contributor uid=61999

outside() {
  # Not under /tmp, where Codex's sandbox may write.
  dir=$(mktemp -d /var/tmp/envhop-user-XXXXXX)
  trap 'rm -rf "$dir"' EXIT
  # Node and the checkout may lie where only root can read.
  mkdir -p "$dir"/{bin,home,checkout}
  cp "$(command -v node)" "$dir/bin/node"
  # shellcheck disable=SC2016 # npm sets this variable for what it runs.
  cp -a "$(npm exec --call 'dirname "$npm_execpath"')/.." "$dir/npm"
  ln -s ../npm/bin/npm-cli.js "$dir/bin/npm"
  tar -C "$checkout" --exclude=./.git --exclude=./node_modules/.cache/envhop-lab -c . | tar -C "$dir/checkout" -x
  chown -hR "$uid:$uid" "$dir"
  unshare --mount --net --pid --fork --mount-proc --kill-child "$0" --inside "$dir" "$@"
}

inside() {
  local dir=$1 file
  shift
  ip link set lo up
  for file in passwd group; do cp "/etc/$file" "$dir/$file"; done
  echo "$name:*:$uid:$uid::$dir/home:/bin/bash" >>"$dir/passwd"
  echo "$name:*:$uid:" >>"$dir/group"
  for file in passwd group; do mount --bind "$dir/$file" "/etc/$file"; done
  # This hides any engine's socket.
  mount -t tmpfs -o mode=755 tmpfs /run
  mount -t tmpfs tmpfs /tmp
  cd "$dir/checkout"
  # Without exec, so that process 1 is a shell, which reaps orphans.
  setpriv --reuid "$uid" --regid "$uid" --clear-groups \
    env -i HOME="$dir/home" PATH="$dir/bin:/usr/local/bin:/usr/bin:/bin" CI="${CI-}" "$@" || exit
}

if [ "${1-}" = --inside ]; then inside "${@:2}"; else outside "$@"; fi
