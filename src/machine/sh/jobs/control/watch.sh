# Most commands end at once, and their output with them, so one notice says all. For any other, this asks for a notice
# of the exit too. Each side writes its file before it looks for the other's, so one of them sends it.
#
# Arguments: JOB
# Output: none
job=$1

true >"$job/watched"
set -- "$job"/exit.*
if [ -e "$1" ] && [ -p "$job/../notices" ]; then echo "exit - $job" 1<>"$job/../notices"; fi
