# Stops a lease's instance, and perhaps removes its files.
#
# Arguments: NAME LABEL stop|remove
# Output: `elsewhere HOST` if it runs on another host, and nothing was done
name=$1 label=$2 how=$3
. ./apptainer-folder.sh

is_labelled "$label" || exit 0
if runs_elsewhere; then echo "elsewhere $host" && exit; fi
if is_running; then apptainer instance stop --force "$name" || ! is_running || exit; fi
[ "$how" = remove ] || exit 0
# The label goes last, so that a removal that fails can be repeated.
rm -rf "$folder/files" 2>/dev/null || { chmod -R u+rwx "$folder/files" && rm -rf "$folder/files"; } || exit
rm -rf "$folder" && rm -f "${APPTAINER_CONFIGDIR:-$HOME/.apptainer}"/instances/logs/*/*/"$name".*
