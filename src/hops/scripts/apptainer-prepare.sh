# Makes a lease's folder, whole or not at all.
#
# Arguments: NAME LABEL IMAGE COMMAND, the last as shell text
# Output: none
name=$1 label=$2 image=$3 command=$4
. ./apptainer-folder.sh

umask 077
mkdir -p "${folder%/*}" && draft=$(mktemp -d "$folder.XXXXXX") || exit
trap 'rm -rf "$draft"' EXIT
printf '%s\n' "$label" >"$draft/label" && printf '%s\n' "$image" >"$draft/image" &&
  printf 'set -- %s\n' "$command" >"$draft/command" && mkdir "$draft/files" || exit
mv -T "$draft" "$folder" || { echo "envhop: the name is taken" >&2 && exit 1; }
