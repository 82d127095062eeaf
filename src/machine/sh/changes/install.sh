# The one way to put staged steps in place, all or none. Each function can be run again after it was cut short.
# Source this file.
# shellcheck disable=SC2034,SC2154 # The variables are those of steps.sh.
. ./journal.sh
. ./lock.sh

# From this many replaced files on, it pays to handle them together.
many_files=4

# A rename would lose a second name, or an owner or access list that this account cannot give.
choose_way() {
  [ "$how" = replace ] || return 0
  if [ -z "$mode" ]; then
    # Writing has cleared these.
    [ ! -u "$file" ] || chmod u+s "$stem.new"
    [ ! -g "$file" ] || chmod g+s "$stem.new"
  fi
  if [ "$stem" = "$spare-$step" ] || ! are_alike "$file" "$stem.new"; then
    flag_step in-place
    any_in_place=yes
  fi
}

# with_replaced FUNCTION calls it with FILE and STEM.new of each file that a rename may replace.
with_replaced() {
  step=0
  while [ "$step" -lt "$steps" ]; do
    use_step $((step + 1))
    if [ "$how$flag" = replace ]; then set -- "$@" "$file" "$stem.new"; fi
  done
  "$@"
}

# Most files of a change have one owner and one mode. One program can then tell that a rename loses nothing of any.
# shellcheck disable=SC2086,SC2317 # Each line is split into its fields. It is called by name.
are_all_alike() {
  case $* in *"$spare-"*) return 1 ;; esac
  [ "$#" -gt 2 ] && listing=$(ls -lnd "$@" 2>/dev/null) || return
  IFS=$newline
  set -- $listing
  unset IFS
  first=
  for line do
    set -- $line
    [ "${first:=$1 ${2-} ${3-} ${4-}}" = "$1 ${2-} ${3-} ${4-}" ] || return
  done
}

# Compares permissions, link count, owner and group. Of the first, a step with a mode keeps only the access list's mark.
# shellcheck disable=SC2086 # Each line is split into its fields.
are_alike() {
  listing=$(ls -lnd "$1" "$2") || return
  skipped=${mode:+??????????}
  set -- ${listing##*"$newline"}
  # shellcheck disable=SC2295 # It is a pattern.
  second="${1#$skipped} ${2-} ${3-} ${4-}"
  set -- $listing
  # shellcheck disable=SC2295 # It is a pattern.
  [ "${1#$skipped} $2 $3 $4" = "$second" ]
}

# The file is not emptied first, so it keeps the room that its old content needs.
overwrite_with() {
  cat "$1" 1<>"$file" && dd if=/dev/null of="$file" bs=1 seek=$(($(wc -c <"$1"))) 2>/dev/null
}

# A tree is the first step, but is installed after the others.
is_last_step() {
  [ "$step" = "$steps" ] && [ "$how_1" != tree ]
}

# Where there is perl, it spares two programs for each file. `replace_file` sees to any that it leaves.
# shellcheck disable=SC2016,SC2317 # The text is for perl. It is called by name.
replace_together() {
  [ "$#" -ge $((2 * many_files)) ] && command -v perl >/dev/null || return 0
  perl -e 'while (($file, $new) = splice @ARGV, 0, 2) {
    ($old = $new) =~ s/new$/old/;
    link $file, $old and (rename $new, $file or unlink $old);
  }' "$@" >/dev/null 2>&1
}

# shellcheck disable=SC3013 # Every shell that envhop supports has -ef.
is_replaced() {
  [ ! -e "$stem.new" ] && [ -e "$stem.old" ] && [ ! "$file" -ef "$stem.old" ]
}

replace_file() {
  if is_replaced; then return 0; fi
  if [ "$flag" != in-place ]; then
    # Nothing can fail after the last step. A file that is mounted shows only by refusing this.
    { is_last_step || ln "$file" "$stem.old"; } 2>/dev/null && mv -f "$stem.new" "$file" 2>/dev/null && return
    rm -f "$stem.old"
  fi
  if [ ! -e "$stem.copy" ]; then
    (umask 077 && cat <"$file" >"$stem.part") && mv "$stem.part" "$stem.copy" || return
  fi
  overwrite_with "$stem.new" || return
  [ -z "$mode" ] || chmod "$mode" "$file" 2>/dev/null || true
}

create_file() {
  [ "${file%/*}" = "$folder" ] || mkdir -p "${file%/*}" || return
  if [ -d "$file" ]; then
    echo 'Is a directory' >&2
    return 1
  fi
  mv -f "$stem.new" "$file"
}

install_step() {
  case $how in
    create) create_file ;;
    replace) replace_file ;;
    remove) mv -f "$file" "$stem.old" ;;
  esac
}

undo_step() {
  if [ "$how" = create ]; then
    [ -e "$stem.new" ] || mv -f "$file" "$stem.new"
    made=${file%/*}
    while [ "${#made}" -gt "${#folder}" ]; do
      rmdir "$made"
      made=${made%/*}
    done
  elif [ -e "$stem.old" ] || [ -L "$stem.old" ]; then
    mv -f "$stem.old" "$file" || save "$stem.old"
  elif [ -e "$stem.copy" ]; then
    overwrite_with "$stem.copy" || save "$stem.copy"
  fi
}

save() {
  flag_step saved
  report saved "$1"
}

# undo_steps FUNCTION calls it for each step, from the last to the first.
undo_steps() {
  enter_phase reverse
  step=$((steps + 1))
  while [ "$step" -gt 1 ]; do
    use_step $((step - 1))
    "$1" 2>/dev/null
  done
}

# Removes the hidden files, the locks and then the journal, with one `rm` for most changes.
tidy() {
  set --
  step=0
  while [ "$step" -lt "$steps" ]; do
    use_step $((step + 1))
    if [ "$how" = tree ]; then
      # A killed tar may have left folders that cannot be entered.
      rm -rf "$stem.new" || { chmod -R u+rwx "$stem.new"; rm -rf "$stem.new"; }
      continue
    fi
    for suffix in new old part copy all; do
      case $flag.$suffix in saved.old | saved.copy) continue ;; esac
      if [ -e "$stem.$suffix" ] || [ -L "$stem.$suffix" ]; then set -- "$@" "$stem.$suffix"; fi
    done
    if [ "$#" -gt 200 ]; then
      rm -f "$@"
      set --
    fi
  done
  step=0 previous=none
  while [ "$step" -le "$steps" ]; do
    # The last round is for the lock beside the journal.
    if [ "$step" = "$steps" ]; then folder=${spare%/*} step=$((step + 1)); else use_step $((step + 1)); fi
    # Twice named, a lock could be removed again after another change has taken it.
    if [ "$folder" != "$previous" ] && holds_lock "$folder"; then set -- "$@" "$folder/.envhop-lock"; fi
    previous=$folder
  done
  rm -f "$@" ${journal:+"$journal"}
} 2>/dev/null

# Until `install_steps`, a signal takes the change back. From then on it is seen through, whatever becomes of the link.
begin_change() {
  trap '' PIPE
  trap 'tidy; exit 1' HUP INT TERM
  begin_journal
}

# install_steps [FUNCTION], which runs last and cannot be undone. Reports the step that failed, and any saved files.
install_steps() {
  trap '' HUP INT TERM
  enter_phase install
  with_replaced replace_together
  if each_step install_step && "${1:-true}"; then
    enter_phase cleanup
    tidy
    return 0
  fi
  report failed "$step"
  undo_steps undo_step
  tidy
  return 1
}
