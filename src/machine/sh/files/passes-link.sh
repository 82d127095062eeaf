# Arguments: PATH, which is absolute
# Output: "yes" if it, or a folder on the way to it, is a symbolic link.
name=$1

while [ "$name" != "${name%/*}" ]; do
  if [ -L "$name" ]; then
    echo yes
    exit
  fi
  name=${name%/*}
done
