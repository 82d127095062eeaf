# Orders changes from all envhops, accounts and containers that share a folder. A lock is a file there that holds the
# change's id. It is held from the last look at the old content until the new one is in place.
# shellcheck disable=SC2154 # The variables are those of steps.sh.

read_holder() {
  holder=
  { read -r holder <"$1"; } 2>/dev/null
}

# holds_lock FOLDER
# shellcheck disable=SC3067 # Every shell that envhop supports has -O.
holds_lock() {
  read_holder "$1/.envhop-lock"
  [ "$holder" = "$id" ] || { [ -O "$1/.envhop-lock" ] && [ ! -s "$1/.envhop-lock" ]; }
}

# lock FOLDER. A holder that shows no progress for about ten seconds was killed where no journal of ours tells of it.
lock() {
  waited=0 seen=
  set -C
  # On a full disk it stays empty.
  until { echo "$id" || true; } >"$1/.envhop-lock"; do
    read_holder "$1/.envhop-lock"
    if [ "$holder" = "$id" ]; then break; fi
    if [ "$holder" != "$seen" ]; then waited=0 seen=$holder; fi
    if [ "$waited" -ge 500 ]; then
      # If that fails too, only the checksum guards this change.
      rm -f "$1/.envhop-lock" && echo "$id" >"$1/.envhop-lock"
      break
    fi
    if sleep 0.02; then waited=$((waited + 1)); else sleep 1 && waited=$((waited + 50)); fi
  done 2>/dev/null
  set +C
}

# Steps come sorted by folder, so two changes never wait for each other.
lock_step() {
  if [ "$how" = tree ] || [ "$stem" = "$spare-$step" ] || [ "$folder" = "${locked-none}" ]; then return 0; fi
  lock "$folder"
  locked=$folder
}
