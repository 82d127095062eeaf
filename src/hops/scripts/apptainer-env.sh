# Variables named APPTAINER_* and APPTAINERENV_* would add mounts and hand the container secrets. Source this file.
#
# exec_apptainer ARGUMENT...  replaces this shell with Apptainer, which gets only the variables that it needs.
#                             `envhop_gpus`, unless it is empty, becomes CUDA_VISIBLE_DEVICES in the container.

exec_apptainer() {
  exec env -i \
    ${HOME+"HOME=$HOME"} ${USER+"USER=$USER"} ${PATH+"PATH=$PATH"} ${TERM+"TERM=$TERM"} ${TMPDIR+"TMPDIR=$TMPDIR"} \
    ${LD_LIBRARY_PATH+"LD_LIBRARY_PATH=$LD_LIBRARY_PATH"} ${XDG_RUNTIME_DIR+"XDG_RUNTIME_DIR=$XDG_RUNTIME_DIR"} \
    ${DBUS_SESSION_BUS_ADDRESS+"DBUS_SESSION_BUS_ADDRESS=$DBUS_SESSION_BUS_ADDRESS"} \
    ${APPTAINER_CONFIGDIR+"APPTAINER_CONFIGDIR=$APPTAINER_CONFIGDIR"} \
    ${APPTAINER_TMPDIR+"APPTAINER_TMPDIR=$APPTAINER_TMPDIR"} \
    ${envhop_gpus:+"APPTAINERENV_CUDA_VISIBLE_DEVICES=$envhop_gpus"} apptainer "$@"
}
