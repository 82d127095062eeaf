# Arguments: CLONE REF
# Output: that ref at origin, as `git ls-remote` prints it. Fails if origin cannot be read or pushed to.
clone=$1 ref=$2
. ./enter.sh

git ls-remote origin "$ref"
# A dry run asks for the right to push, and sends nothing.
git push --quiet --dry-run --no-verify origin :refs/heads/envhop-probe
