# Runs a program in an instance.
#
# Arguments: NAME PROGRAM [ARGUMENT]...
# Output, status and descriptors 0, 1 and 2: the program's own.
name=$1
shift
. ./apptainer-folder.sh
. ./apptainer-env.sh

# A lease has the GPUs that it started with. Slurm names a job's in this variable.
envhop_gpus=${CUDA_VISIBLE_DEVICES-}
[ ! -e "$folder/gpus" ] || read -r envhop_gpus <"$folder/gpus"
exec_apptainer --silent exec --cleanenv "instance://$name" "$@"
