# Empties a clone's folder, and removes it unless it is a mount point.
#
# Arguments: CLONE
# Output: none
clone=$1

[ -d "$clone" ] || exit 0
cd "$clone" || exit
rm -rf ./* ./.[!.]* ./..?* || exit
cd / || exit
rmdir "$clone" 2>/dev/null
exit 0
