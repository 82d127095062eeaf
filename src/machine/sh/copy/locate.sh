# Makes `place` absolute from `base`, and defines how a copy's scripts answer.
# Source this file.
# shellcheck disable=SC2154 # The caller sets `base`.
unset CDPATH TAR_OPTIONS
export LC_ALL=C
case $place in \~ | \~/*) place=$HOME${place#?} ;; esac
case $place in /*) ;; *) place=${base:-$PWD}/$place ;; esac

# fail CODE SENTENCE
fail() {
  printf 'error %s\000' "$*"
  exit 1
}

# Sets `tar_kind` to gnu, bsd or other.
# shellcheck disable=SC2034 # It is for the caller.
need_tar() {
  command -v tar >/dev/null || fail missing-program 'a folder needs tar there'
  case $(tar --version 2>/dev/null) in
    *'GNU tar'*) tar_kind=gnu ;;
    *bsdtar*) tar_kind=bsd ;;
    *) tar_kind=other ;;
  esac
}
