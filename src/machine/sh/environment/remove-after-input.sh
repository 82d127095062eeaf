# Removes a path when its stdin ends, which it does when the process that holds the other end has gone.
#
# Arguments: PATH
# Output: none
path=$1

read -r _
rm -rf -- "$path"
