# Orders changes from all envhops, accounts and containers that share a folder. A lock is a file there that holds the
# change's id. It is held from the last look at the old content until the new one is in place.
# Source this file.
# shellcheck disable=SC2154 # The variables are those of steps.sh.

read_holder() {
  holder=
  { [ -f "$1" ] && read -r holder <"$1"; } 2>/dev/null
}

# holds_lock FOLDER
# shellcheck disable=SC3067 # Every shell that envhop supports has -O.
holds_lock() {
  set -- "$1/.envhop-lock"
  read_holder "$1"
  [ "$holder" = "$id" ] || { [ -f "$1" ] && [ -O "$1" ] && [ ! -s "$1" ]; }
}

# lock FOLDER. One holder that stays for ten seconds was killed where no journal of this account tells of it.
lock() {
  # To open a pipe of that name would block.
  if [ -L "$1/.envhop-lock" ] || [ -p "$1/.envhop-lock" ]; then return 0; fi
  waited=0 seen=
  set -C
  # On a full disk it stays empty.
  until { echo "$id" || true; } >"$1/.envhop-lock"; do
    read_holder "$1/.envhop-lock"
    if [ "$holder" = "$id" ]; then break; fi
    if [ "$holder" != "$seen" ]; then waited=0 seen=$holder; fi
    if [ "$waited" -ge 10000 ] || [ "$holder" = "${dead_holder-none}" ]; then
      dead_holder=${holder:-none}
      # If that fails too, only the checksum guards this change.
      rm -f "$1/.envhop-lock" && echo "$id" >"$1/.envhop-lock"
      break
    fi
    pause
  done 2>/dev/null
  set +C
}

# Adds to `waited`, in milliseconds. Not every `sleep` takes a fraction.
pause() {
  if [ "$waited" -lt 500 ] && sleep 0.02; then waited=$((waited + 20))
  elif sleep 0.25; then waited=$((waited + 250))
  else
    sleep 1
    waited=$((waited + 1000))
  fi
}

# Steps come sorted by folder, so two changes never wait for each other.
lock_step() {
  if [ "$how" = tree ] || [ "$stem" = "$spare-$step" ] || [ "$folder" = "${locked-none}" ]; then return 0; fi
  lock "$folder"
  locked=$folder
}
