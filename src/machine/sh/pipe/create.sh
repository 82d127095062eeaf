# Makes the folder of a piped job, and gives its name to the job, which waits for that.
#
# Arguments: FOLDER, which is `pipe` in the job's own folder
# Output: none.
#
# The folder holds:
#   stdin          a FIFO, which is the program's stdin
#   written        how many bytes have gone into it, or "busy" during a write and until the job holds it open
#   out.START      the program's stdout from that offset on
#   to.START.NEXT  says that out.START is complete, and names the next file
#   wake           a FIFO on which the reader waits for more output
#   woken          1 from a wake-up until the reader looks, so that the FIFO cannot fill up
#   attached       names the one attachment that may write
#   control        a FIFO that hold-stdin.sh reads
#   pid            the program's process
#   ended, full    say that no more output will come, and that a full disk is the reason
# Counters are overwritten in place and states are empty files, since a full disk still takes both.
folder=$1

mkdir "$folder" && cd "$folder" && mkfifo stdin wake control && true >out.0 || exit
echo busy >written || exit
for counter in woken attached; do
  echo 0 >"$counter" || exit
done
printf '%s\n' "$folder" 1<>../input
