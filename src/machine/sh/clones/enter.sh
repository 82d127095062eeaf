# Source this file with `clone` set. It enters that folder, after which the first failure ends the script.
set -e
export GIT_TERMINAL_PROMPT=0
cd "${clone:?}"
