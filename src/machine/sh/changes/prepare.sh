# Gets steps ready, without changing anything that is not hidden.
# Source this file.
# shellcheck disable=SC2154 # The variables are those of steps.sh.
. ./lock.sh
. ./install.sh
. ../files/size.sh

# stage_step [MODEL] makes an empty STEM.new. It is like the file that it replaces, or like MODEL.
stage_step() {
  if [ "$how" = replace ]; then
    set -- "$file"
    # The attempt says why.
    [ -w "$file" ] || { true >>"$file"; return 1; }
    { true >"$stem.new"; } 2>/dev/null || [ -z "$journal" ] || stem=$spare-$step
  fi
  if [ -n "${1-}" ]; then
    { copy_attributes "$1" && [ -w "$stem.new" ]; } 2>/dev/null || (umask 077 && rm -f "$stem.new" && true >"$stem.new")
  fi
  true >"$stem.new"
}

# Only GNU's cp can leave the content out. Elsewhere a file that is too large to copy passes on just its owner and mode.
copy_attributes() {
  cp -a --attributes-only "$1" "$stem.new" && return
  size=0
  [ -n "$sum" ] || size_of "$1"
  if [ "${size:-0}" -lt 1000000 ]; then
    cp -a "$1" "$stem.new"
  else
    about=$(stat -c '%u:%g %a' "$1" || stat -f '%u:%g %Lp' "$1") && true >"$stem.new" || return
    chown "${about% *}" "$stem.new"
    chmod "${about#* }" "$stem.new"
  fi
}

# Once the steps are staged and filled, takes the locks and decides how each file is replaced.
lock_steps() {
  each_step lock_step
  with_replaced are_all_alike || each_step choose_way
  # A file's other names may be in any folder.
  if [ -n "${any_in_place-}" ] && [ -n "$journal" ]; then lock "${journal%/*}"; fi
}
