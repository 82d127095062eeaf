# A link's private folder in its target, whose path the live shell keeps in `scratch`. Source this file.
#
# claim_scratch   says whose it is, so that `envhop clean` can tell when it has been abandoned
# ensure_scratch  makes it again if something has removed it. Fails if it is not this account's own folder.

claim_scratch() (
  read -r host </proc/sys/kernel/hostname || host=$(uname -n)
  echo "1 $$ $host" >"${scratch:?}/.owner"
) 2>/dev/null

ensure_scratch() {
  [ -n "$scratch" ] || return
  if mkdir -m 700 "$scratch" 2>/dev/null; then claim_scratch; fi
  # shellcheck disable=SC3067 # Every sh has -O.
  [ -d "$scratch" ] && [ -O "$scratch" ] && [ ! -L "$scratch" ]
}
