# Writes a clone's pre-push hook, and makes git look there for it.
#
# Arguments: CLONE TEXT
# Output: none
clone=$1 text=$2
. ./enter.sh

mkdir -p .git/hooks
printf %s "$text" >.git/hooks/pre-push
chmod +x .git/hooks/pre-push
git config core.hooksPath "$PWD/.git/hooks"
