# Adds to a sandbox's home what it lacks. Safe to repeat.
#
# Arguments: HOME PROGRAMS STAND-IN
#   PROGRAMS  the folder of the programs that envhop adds
#   STAND-IN  the text of the program that stands for envhop
# Output: none
home=$1 programs=$2 stand_in=$3

# Agents run commands and hooks in a login shell, to which Debian and Alpine give a new PATH.
[ -e "$home/.profile" ] || echo "PATH=\$PATH:$programs" >"$home/.profile" || exit
[ ! -e "$programs/envhop" ] || exit 0
mkdir -p "$programs" || exit
printf %s "$stand_in" >"$programs/envhop.$$" || exit
chmod 755 "$programs/envhop.$$" || exit
mv -f "$programs/envhop.$$" "$programs/envhop"
