# Arguments: PATH, which is absolute
# Output: "yes" if it, or a folder on the way to it, is a symbolic link.
path=$1

while [ "$path" != "${path%/*}" ]; do
  if [ -L "$path" ]; then
    echo yes
    exit
  fi
  path=${path%/*}
done
