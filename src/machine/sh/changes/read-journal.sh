# Reads the journal of a change. Source this file.
# shellcheck disable=SC2034,SC2154 # The variables are those of steps.sh.
. ./journal.sh

# read_field sets `field` to the lines of stdin before the next one that holds the change's id.
read_field() {
  field=
  while IFS= read -r line; do
    if [ "$line" = "$id" ]; then
      field=${field#?}
      return 0
    fi
    field=$field$newline$line
  done
  return 1
}

# read_journal PATH sets `id`, `phase` and the steps. A step that was not written whole has made no file yet.
read_journal() {
  journal=$1 steps=0 phase=
  id=${journal##*/.envhop-journal1.}
  id=${id#*.*.}
  id=${id%%.*}
  spare=${journal%/*}/.envhop-$id-spare
  set --
  {
    read -r phase
    while read_field; do
      set -- "$@" "$field"
      if [ "$#" = 5 ]; then
        add_step "$@"
        set --
      fi
    done
  } <"$journal"
}
