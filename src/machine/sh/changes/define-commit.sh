# Runs in the link's live shell. It makes a function of commit.sh, so that each write need not send and parse it again.
#
# Arguments: TEXT, which is that script
# Output: none.
envhop_text=$1

eval "envhop_commit() {
$envhop_text
}"
unset envhop_text
