# Arguments: PATH...
# Output: a line for each: its kind, "symlink" or "plain", and its size.
. ./classify.sh
. ./size.sh

set -f
for name do
  classify "$name"
  form=plain size=0
  if [ -L "$name" ]; then form=symlink; fi
  if [ "$kind" = file ]; then size_of "$name"; fi
  if [ "$kind $form" = 'missing symlink' ]; then
    case $(LC_ALL=C ls -Ld "$name/" 2>&1) in *'oo many levels'* | *'ymbolic link loop'*) kind=loop ;; esac
  fi
  echo "$kind $form ${size:-0}"
done
