# Arguments: PATH...
# Output: a line for each: its kind, "link" or "plain", and its size.
. ./classify.sh
. ./size.sh

set -f
for path do
  classify "$path"
  name=plain size=0
  if [ -L "$path" ]; then name='link'; fi
  if [ "$kind" = file ]; then size_of "$path"; fi
  if [ "$kind $name" = 'missing link' ]; then
    case $(LC_ALL=C ls -Ld "$path/" 2>&1) in *'oo many levels'* | *'ymbolic link loop'*) kind=loop ;; esac
  fi
  echo "$kind $name ${size:-0}"
done
