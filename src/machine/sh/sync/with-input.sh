# Runs a script in the live shell with a little input, which a request otherwise has none of.
#
# Arguments: INPUT SCRIPT [ARGUMENT]...; INPUT is a format for printf
# Output: the first 15 MB of the script's
input=$1 script=$2
shift 2

# shellcheck disable=SC2059 # The format is the data, with its escapes.
printf "$input" | (eval "$script") | head -c 15000000
