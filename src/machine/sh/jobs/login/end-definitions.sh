# shellcheck shell=bash
# The end of `definitions`. In bash, it undoes what enter.sh did to have that file read.
if [ -n "${ENVHOP_DEFINITIONS-}" ]; then
  BASH_ENV=$ENVHOP_BASH_ENV
  unset ENVHOP_DEFINITIONS ENVHOP_BASH_ENV
  if [ -z "$BASH_ENV" ]; then
    unset BASH_ENV
  elif [ "$BASH_ENV" != "${envhop_login_bash_env-}" ]; then
    # One that the start-up files named is for the scripts that a terminal starts. Any other, bash would have read.
    eval "[ ! -r \"$BASH_ENV\" ] || . \"$BASH_ENV\""
  fi
  shopt -s expand_aliases
fi
