# The destination of a copy. What arrives is staged beside it, checked, and installed as any change is.
#
# Arguments: BASE PATH NAME ID
#   PATH  may start with ~, or be relative to BASE
#   NAME  the source's name, which it takes if PATH is a folder; "." for a folder's content
# Input: the line "folder" or "file SIZE MODE [sparse]". Once "ready" is reported, the archive or the bytes.
# Output: reports, each ended by a NUL. First those of recovery.sh, and then:
#   error CODE SENTENCE   it has stopped, and changed nothing
#   repository PATH       a .git that is there: before "ready" the one at the top, and later each that is to change
#   holes                 sparse files can be made here
#   stage FOLDER          the real path of the folder that is written in
#   ready PATH            the path of the copy
#   merging               the point after which a failure cannot be undone
#   failed STEP, saved PATH   as for commit.sh
# Descriptors: on 2, the first line is the reason for any other failure.
base=$1 place=$2 name=$3 id=$4
. ./locate.sh
. ../changes/recovery.sh
. ../changes/prepare.sh
. ../files/classify.sh
. ../files/resolve.sh
. ./receive-file.sh
. ./receive-folder.sh

give_up() {
  tidy
  [ "$#" = 0 ] || fail "$@"
  exit 1
}

# begin HOW FOLDER MODE starts a change whose first step is for `place`.
begin() {
  [ -d "$2/" ] || fail not-found "there is no folder $2/"
  cd -P "$2/" 2>/dev/null || fail no-permission "this account may not enter $2/"
  if [ "$2" != "$place" ]; then place=${PWD%/}/${place##*/}; fi
  add_step "$1" "$place" "${PWD%/}" '' "$3"
  begin_change
  use_step 1
  report stage "$PWD"
}

read -r what bytes new_mode sparse || exit
each_abandoned recover_journal

if [ -d "$place" ]; then
  cd -P "$place" || exit
  place=${PWD%/}/$name
  place=${place%/.}
  # An earlier copy may have put the link there.
  [ ! -L "$place" ] || fail wrong-kind "$place is a symbolic link, which a copy follows only if you name it"
elif [ -L "$place" ]; then
  classify "$place"
  resolve "$place" || exit
  [ "$kind" != loop ] || fail wrong-kind 'the destination is a loop of symbolic links'
  place=$real
fi
if [ "$what" = file ]; then receive_file; else receive_folder; fi
