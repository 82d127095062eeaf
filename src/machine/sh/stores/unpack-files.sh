# Arguments: FOLDER, which is made
# Descriptors: 0 has a tar archive of plain files.
# Output: none
folder=$1

umask 077
mkdir "$folder" && cd "$folder" && tar -xof -
