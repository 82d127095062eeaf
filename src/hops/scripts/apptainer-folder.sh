# A lease's folder on its host. It outlives the instance, which sees only `files`. Source this file, with `name` set.
#
#   label    marks it as this lease's
#   image    the image's path
#   command  the first process, as shell text
#   files/   the instance's home folder, /tmp and /var/tmp
#   gpus     its CUDA_VISIBLE_DEVICES
#   host     while it runs: the host's name, and the number of the Slurm job that it is in, if any
#   pid      the instance's process on that host
#   status   how the first process ended
#
# is_labelled LABEL  whether the folder is there, with that label
# is_running         whether the instance runs on this host
# runs_elsewhere     whether it runs on another host that shares the home folder, and sets `host` to that one's name
folder=$HOME/.local/state/envhop-leases/${name:?}

is_labelled() {
  [ "$(cat "$folder/label" 2>/dev/null)" = "$1" ]
}

is_running() {
  instances=$(apptainer instance list "$name") || exit
  case $instances in *"$name"*) ;; *) return 1 ;; esac
}

# One in a Slurm job is looked for from another host only once that job has ended.
runs_elsewhere() {
  read -r host job <"$folder/host" && [ -z "$job" ] && [ "$host" != "$(uname -n)" ]
} 2>/dev/null
