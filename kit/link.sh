# Links the places where agents keep conversations, and nothing else, to a store on the host. Safe to repeat.
#
#   link.sh              As the Kit's hook: links Codex to the subfolder named $SANDBOX_NAME
#   link.sh link STORE   Links Codex and Claude Code
#   link.sh save STORE   Copies into the store what lies where a link should be, and replaces no conversation
set -eu
verb=${1-link} store=${2-} codex=${CODEX_HOME:-/home/agent/.codex} claude=
index=session_index.jsonl faults=0

fail() { printf 'Cannot keep conversations: %s\n' "$*" >&2; exit 1; }
fault() { printf 'Cannot keep conversations: %s\n' "$*" >&2; faults=1; }

if [ -n "$store" ]; then
  claude=$CLAUDE_CONFIG_DIR
else
  case ${SANDBOX_NAME-} in
    '') fail 'SANDBOX_NAME is empty, and sandboxes never share a store.' ;;
    [!A-Za-z0-9]* | *[!A-Za-z0-9_.+-]*) fail 'SANDBOX_NAME must be a plain name, not a path.' ;;
  esac
  store=/home/agent/codex-history/$SANDBOX_NAME
  [ -d "${store%/*}" ] || fail "the host's folder is not mounted at ${store%/*}."
fi

# Calls $1 with each path to link and its place in the store.
each_entry() {
  for name in sessions archived_sessions thread-writer-locks $index; do "$1" "$codex/$name" "$store/$name"; done
  [ -z "$claude" ] || "$1" "$claude/projects" "$store/projects"
}

is_index() { [ "${1##*/}" = $index ]; }
is_linked() { [ -L "$1" ] && [ "$(readlink "$1")" = "$2" ]; }

is_mount_point() {
  [ -e "$1" ] && [ -r /proc/self/mountinfo ] || return 1
  real=$(cd "${1%/*}" && pwd -P)/${1##*/}
  while read -r _ _ _ _ point _; do [ "$point" != "$real" ] || return 0; done </proc/self/mountinfo
  return 1
}

is_empty() {
  if [ -d "$1" ]; then held=$(ls -A "$1") && [ -z "$held" ]; else [ -f "$1" ] && [ ! -s "$1" ]; fi
}

# `codex delete` writes a new index over the link. That file is this store's own, and newer.
is_replaced_index() {
  is_index "$1" && [ -f "$1" ] && [ ! -L "$1" ] && is_linked "$codex/sessions" "$store/sessions"
}

check() {
  if [ -L "$2" ]; then
    fault "$2 is a symlink, so what is written there would miss the host. Remove it."
  elif [ -e "$2" ] && ! { if is_index "$2"; then [ -f "$2" ]; else [ -d "$2" ]; fi; }; then
    fault "$2 is the wrong kind of file. Move it out of $store."
  elif [ -L "$1" ]; then
    is_linked "$1" "$2" || fault "$1 is a symlink to somewhere else. Move what it leads to into $2, and remove it."
  elif is_mount_point "$1"; then
    fault "$1 is a mount point. Move what it holds into $2, and create the sandbox without that mount."
  elif [ -e "$1" ] && ! is_empty "$1" && ! is_replaced_index "$1"; then
    fault "$1 is not empty. Move what it holds into $2."
  fi
}

# Codex exits 0 and saves nothing when it cannot write, so this is the only warning.
try_writing() {
  mkdir -p "$1" 2>/dev/null && { echo test >"$1/.write-test.$$"; } 2>/dev/null && written=1 || written=
  rm -f "$1/.write-test.$$" 2>/dev/null || :
  [ -n "$written" ] || fail "uid $(id -u) cannot write in $1. Check its owner, its mount and the disk's free space."
}

prepare() {
  if is_index "$2"; then
    [ ! -e "$2" ] || [ -w "$2" ] || fail "uid $(id -u) cannot write $2. Check its owner."
    if is_replaced_index "$1"; then copy_whole "$1" "$2"; fi
    return
  fi
  try_writing "$2"
  # The folders of each year, month and day, or of each project.
  for folder in "$2"/*/ "$2"/*/*/ "$2"/*/*/*/; do
    [ ! -d "$folder" ] || [ -w "$folder" ] || fail "uid $(id -u) cannot write in $folder. Check its owner."
  done
}

copy_whole() { cp -p "$1" "$store/.part.$$" && mv -f "$store/.part.$$" "$2"; }

# Another run may be linking at the same moment, so only the outcome counts.
link() {
  is_linked "$1" "$2" && return
  { if [ -d "$1" ]; then rmdir "$1"; elif [ ! -L "$1" ]; then rm -f "$1"; fi; ln -sn "$2" "$1"; } 2>/dev/null || :
  is_linked "$1" "$2" || fail "$1 cannot be made a link. Check that its folder can be written."
}

save() {
  if is_replaced_index "$1"; then
    copy_whole "$1" "$2"
    rm -f "$1"
    link "$1" "$2"
  elif [ -d "$1" ] && [ ! -L "$1" ]; then
    find "$1" -type f -name '*.jsonl' | while IFS= read -r file; do
      copy=$2${file#"$1"}
      [ -e "$copy" ] || { mkdir -p "${copy%/*}" && copy_whole "$file" "$copy"; } || exit
    done
  fi
}

if [ "$verb" = save ]; then
  each_entry save
  exit
fi

# Everything is checked before anything changes.
[ ! -L "$store" ] || fail "$store is a symlink, which could lead to another sandbox's store. Remove it."
each_entry check
[ $faults = 0 ] || exit 1
for home in "$store" "$codex" ${claude:+"$claude"}; do try_writing "$home"; done
each_entry prepare
each_entry link
