# Tells the reader that no more output will come, which a job that was killed cannot do.
#
# Arguments: FOLDER
# Output: none.
folder=$1
. ./wake.sh
trap '' PIPE

cd "$folder" && true >ended && wake_reader ended
