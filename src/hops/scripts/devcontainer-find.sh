# Lists the dev containers of a folder. The CLI matches the folder as text, so a symbolic link to it would find nothing,
# and it is silent when Docker refuses.
#
# Arguments: FOLDER
# Output: perhaps a line `context NAME`; the real folder, if it exists; then four lines for each container: its id, its
#   state, the folder as it was spelled then, and its config file
folder=$1
. ./docker-context.sh

case $folder in
  \~ | \~/*) folder=$HOME${folder#?} ;;
  /*) ;;
  *) folder=./$folder ;;
esac
bind_docker_context
format='{{.ID}} {{.State}}\n{{.Label "devcontainer.local_folder"}}\n{{.Label "devcontainer.config_file"}}'
all=$(docker ps --all --no-trunc --filter label=devcontainer.local_folder --format "$format") || exit
cd -P "$folder" 2>/dev/null || exit 0
pwd
printf '%s\n' "$all" | while read -r id state && IFS= read -r spelled; do
  IFS= read -r config
  # shellcheck disable=SC3013 # Every sh has -ef, and POSIX has too since 2024.
  if [ "$spelled" -ef . ]; then printf '%s\n' "$id" "$state" "$spelled" "$config"; fi
done
