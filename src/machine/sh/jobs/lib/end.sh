# Source this file.
#
# end_jobs JOB...  ends every process of those jobs: politely, and after half a second by force
# end_selected     the same for what members.sh has selected
# pause
. ./members.sh

pause() {
  sleep 0.05 || sleep 1
}

end_jobs() {
  select_jobs "$@"
  end_selected
}

# shellcheck disable=SC2046,SC2086 # The lists are split into numbers.
end_selected() {
  # Listed first, since a child loses its parent when that ends.
  members=$(list_members)
  # A group is signalled as one, so that no shell outlives its child and goes on to its next command.
  kill -TERM $groups $members
  kill -CONT $groups $members
  for _ in 1 2 3 4 5 6 7 8; do
    pause
    [ -n "$(list_members)" ] || break
  done
  kill -KILL $(list_members) $members
}
