# recover_journal PATH finishes a change that had begun to install, and undoes any other. What has been changed since
# by something else is left as it is.
# Reports: "kept FILE" and "saved PATH" for single files; then "finished", "undone" or "unfinished", with the number of
#   steps and the first file.
# Source this file.
# shellcheck disable=SC2154,SC2030,SC2031 # The variables are those of steps.sh, and each journal has its own.
# shellcheck disable=SC3013 # Every shell that envhop supports has -nt.
. ./read-journal.sh
. ./install.sh
. ./checksum.sh
. ./merge.sh
. ../files/size.sh

# is_torn FIRST SECOND: whether the file is a start of FIRST followed by the rest of SECOND.
# shellcheck disable=SC2086 # The checksum command may have options.
is_torn() {
  cmp -s "$1" "$file" && return
  difference=$(cmp -l "$1" "$file" | head -n 1)
  set -- "$1" "$2" $difference
  if [ "$#" = 2 ]; then
    size_of "$1"
    shorter=$size
    size_of "$file"
    [ "${size:-0}" -ge "$shorter" ] || shorter=${size:-0}
    set -- "$1" "$2" $((shorter + 1))
  fi
  [ "$(tail -c "+$3" "$file" | ${checksum:-wc -c})" = "$(tail -c "+$3" "$2" | ${checksum:-wc -c})" ]
}

# shellcheck disable=SC2086 # The checksum command may have options.
has_old_sum() {
  [ -n "$sum" ] && [ -f "$file" ] && case $($checksum <"$file") in "$sum"*) ;; *) false ;; esac
}

is_as_it_was() {
  if [ -e "$stem.copy" ]; then [ -f "$file" ] && is_torn "$stem.new" "$stem.copy"
  elif [ "$how" = create ]; then [ ! -e "$file" ] && [ ! -L "$file" ]
  elif [ -L "$file" ]; then [ "$how" = remove ]
  elif [ -n "$sum" ]; then has_old_sum
  else [ -f "$file" ] && [ ! "$file" -nt "$stem.new" ]
  fi
}

resume_step() {
  if [ "$how" = tree ]; then return 0; fi
  if [ "$how" = remove ] && { [ -e "$stem.old" ] || [ -L "$stem.old" ]; }; then return 0; fi
  if [ ! -e "$stem.new" ]; then
    # It is in place, unless something has removed the hidden files.
    if [ ! -e "$file" ] || [ "$file" -ef "$stem.old" ]; then outcome=unfinished; fi
    if [ ! -e "$stem.old" ] && has_old_sum; then outcome=unfinished; fi
    return 0
  fi
  if ! is_as_it_was; then
    report kept "$file"
    return 0
  fi
  rm -f "$stem.old"
  if [ -e "$stem.copy" ]; then flag_step in-place; else choose_way; fi
  install_step
}

resume_tree() {
  use_step 1
  [ "$how" = tree ] || return 0
  if [ ! -d "$stem.new" ] || ! resume_merge; then outcome=unfinished; fi
}

undo_unless_changed() {
  if [ -e "$stem.copy" ]; then
    if is_torn "$stem.new" "$stem.copy" || is_torn "$stem.copy" "$stem.new"; then undo_step; else save "$stem.copy"; fi
  elif [ "$how" = tree ]; then
    outcome=unfinished
  elif [ "$how" = remove ] && [ -e "$stem.old" ] && [ -e "$file" ]; then
    save "$stem.old"
  elif [ ! -e "$stem.new" ] && [ "$file" -nt "$journal" ]; then
    report kept "$file"
  else
    undo_step
  fi
}

recover_journal() (
  trap '' HUP INT TERM PIPE
  # Of two processes that find it, only one can rename it.
  rest=${1##*/.envhop-journal1.}
  claimed=${1%/*}/.envhop-journal1.$owner.${rest#*.*.}
  mv "$1" "$claimed" && read_journal "$claimed" || exit 0
  case $phase in install | cleanup) outcome=finished ;; *) outcome=undone ;; esac
  if [ "$phase" = install ] && [ "$steps" -gt 0 ]; then
    if each_step resume_step; then
      resume_tree
      enter_phase cleanup
    else
      outcome=undone phase=reverse
    fi
  fi
  if [ "$phase" = reverse ]; then undo_steps undo_unless_changed; fi
  tidy
  if [ "$steps" -gt 0 ]; then
    use_step 1
    [ "$how" != tree ] || steps=1
    report "$outcome" "$steps $file"
  fi
) 2>/dev/null
