# Finds an image, and pulls it if it has an address and is not here yet.
#
# Arguments: IMAGE [FILE [OPTION]...]
#   IMAGE  a path, or with FILE an address such as docker://python:3
#   FILE   the name under which a pulled image is kept
#   OPTION for `apptainer pull`
# Output: the image's whole path, as the last line. Before a pull, a line `pulling`.
image=$1 file=${2-}

command -v apptainer >/dev/null || exec apptainer
if [ -z "$file" ]; then
  case $image in
    \~/*) image=$HOME${image#?} ;;
    /*) ;;
    *) image=$PWD/$image ;;
  esac
  [ -e "$image" ] || { echo "envhop: no such image file" >&2 && exit 1; }
  printf '%s\n' "$image"
  exit
fi

shift 2
cache=${APPTAINER_CACHEDIR:-$HOME/.apptainer}/envhop
if [ ! -e "$cache/$file" ]; then
  echo pulling
  mkdir -p "$cache" && partial=$(mktemp -d "$cache/partial.XXXXXX") || exit
  trap 'rm -rf "$partial"' EXIT
  trap 'exit 143' TERM HUP PIPE
  # Its own cache would hold the image twice more, and home folders on clusters are small.
  apptainer pull --disable-cache "$@" "$partial/image.sif" "$image" >&2 || exit
  mv "$partial/image.sif" "$cache/$file" || exit
fi
printf '%s\n' "$cache/$file"
