# resolve PATH
# Follows the links in an absolute path, whose end need not exist. Sets `real` to where it leads, `folder` to the
# nearest folder above that which exists, and `own` to the real path of the name itself. It sets `kind` only to barred
# or loop, and changes the working directory.
# Source this file.
# shellcheck disable=SC2034 # These are for the caller.
resolve() {
  resolve_folder "$1"
  own=$real
  links=0
  while [ -L "$real" ]; do
    links=$((links + 1))
    if [ "$links" -gt 40 ]; then
      kind=loop
      return
    fi
    # The dot keeps newlines at the end of a name.
    to=$(readlink "$real" && echo .) || return
    to=${to%??}
    case $to in
      /*) resolve_folder "$to" ;;
      *) resolve_folder "${real%/*}/$to" ;;
    esac
  done
}

# shellcheck disable=SC2034 # `kind` is for the caller.
resolve_folder() {
  folder=${1%/*}
  rest=${1##*/}
  while [ ! -d "$folder/" ]; do
    rest=${folder##*/}/$rest
    folder=${folder%/*}
  done
  if cd -P "$folder/" 2>/dev/null; then folder=$PWD; else kind=barred; fi
  real=${folder%/}/$rest
}
