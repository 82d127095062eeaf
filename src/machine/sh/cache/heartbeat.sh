# Shows other installers that a copy is still under way.
#
# Arguments: PART STAMP FILE...
# Output: how many bytes of each file have arrived, one number a line.
part=$1 stamp=$2
shift 2
. ./sizes.sh

echo "$stamp" >"$part/beat"
print_sizes "$part" "$@"
