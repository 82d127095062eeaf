# Runs `devcontainer exec`. That exits without waiting for a full pipe, which cuts off the end of the output, so its
# writes are made to block.
#
# Arguments: those of `devcontainer exec`
# Output, status and descriptors 0, 1 and 2: its own.
envhop_blocking='for(const{_handle}of[process.stdout,process.stderr])_handle&&_handle.setBlocking(true)'
NODE_OPTIONS="${NODE_OPTIONS-} --import=data:text/javascript,$envhop_blocking" exec devcontainer exec "$@"
