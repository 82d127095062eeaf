# Runs the function of define-commit.sh.
#
# Arguments, output, status and descriptors: those of commit.sh.
envhop_commit "$@"
