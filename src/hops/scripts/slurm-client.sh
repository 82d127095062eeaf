# Runs one of Slurm's clients with only the variables that it needs. srun copies its whole environment to the node, and
# variables named SLURM_*, SRUN_* and SQUEUE_* steer the clients.
#
# Arguments: [NAME=VALUE]... PROGRAM [ARGUMENT]...
# Output, status and descriptors 0, 1 and 2: the program's own.
exec env -i \
  ${HOME+"HOME=$HOME"} ${USER+"USER=$USER"} ${LOGNAME+"LOGNAME=$LOGNAME"} ${SHELL+"SHELL=$SHELL"} \
  ${PATH+"PATH=$PATH"} ${LD_LIBRARY_PATH+"LD_LIBRARY_PATH=$LD_LIBRARY_PATH"} ${LANG+"LANG=$LANG"} ${TERM+"TERM=$TERM"} \
  ${SLURM_CONF+"SLURM_CONF=$SLURM_CONF"} ${SLURM_CONF_SERVER+"SLURM_CONF_SERVER=$SLURM_CONF_SERVER"} \
  ${SLURM_CLUSTERS+"SLURM_CLUSTERS=$SLURM_CLUSTERS"} "$@"
