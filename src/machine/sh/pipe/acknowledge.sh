# Removes the output files that the reader is past.
#
# Arguments: FOLDER OFFSET
# Output: how many bytes of input have gone in, or "busy".
folder=$1 offset=$2
cd "$folder" || exit

for marker in to.*; do
  if [ -e "$marker" ] && [ "${marker##*.}" -lt "$offset" ]; then
    start=${marker#to.}
    rm -f "$marker" "out.${start%.*}"
  fi
done
read -r count <written
echo "$count"
