# Removes a folder, also where a sandbox made parts of it read-only. Neither program follows a symlink that it finds.
#
# Arguments: FOLDER
# Output: none
folder=$1

if ! rm -rf "$folder" 2>/dev/null; then
  chmod -R u+rwx "$folder"
  rm -rf "$folder"
fi
