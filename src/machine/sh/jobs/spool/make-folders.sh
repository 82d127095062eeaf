# Makes the folders of the next jobs, with their pipes. Several take no more programs than one.
#
# Arguments: JOB...
# Output: none. A failure shows when a job starts.
. ../lib/own-folder.sh

is_own_folder "${1%/*}" && mkdir "$@" || exit
for job do
  set -- "$@" "$job/gate" "$job/input" "$job/idle"
  shift
done
exec mkfifo "$@"
