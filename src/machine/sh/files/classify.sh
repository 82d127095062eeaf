# classify PATH
# Sets `kind` to what the path leads to: file, folder, pipe, socket, device, missing, or barred if a folder on the way
# cannot be entered. It opens nothing, so a pipe or a device cannot block it.
# Source this file.
# shellcheck disable=SC2034 # `kind` is for the caller.
classify() {
  if [ -f "$1" ]; then kind='file'
  elif [ -d "$1" ]; then kind=folder
  elif [ -p "$1" ]; then kind=pipe
  elif [ -S "$1" ]; then kind=socket
  elif [ -e "$1" ]; then kind=device
  else
    kind=missing
    above=${1%/*}
    while [ ! -e "$above/" ] && [ "$above" != "${above%/*}" ]; do above=${above%/*}; done
    if [ -d "$above/" ] && [ ! -x "$above/" ]; then kind=barred; fi
  fi
}
