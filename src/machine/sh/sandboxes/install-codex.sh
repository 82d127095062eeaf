# Puts a launcher for a Codex that has been copied here among the user's programs.
#
# Arguments: FOLDER PROGRAMS LAUNCHER
#   FOLDER    where Codex is
#   PROGRAMS  the folder for the launcher
#   LAUNCHER  its text
# Descriptors: 0 has the root certificates.
# Output: none
folder=$1 programs=$2 launcher=$3

cat >"$folder/roots.pem" || exit
mkdir -p "$programs" || exit
printf %s "$launcher" >"$programs/codex.$$" || exit
chmod 755 "$programs/codex.$$" || exit
mv -f "$programs/codex.$$" "$programs/codex"
