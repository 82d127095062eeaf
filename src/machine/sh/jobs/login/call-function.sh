# envhop_call FUNCTION [ARGUMENT]...
# Part of `definitions`. Runs a function of zsh or fish there, and takes over what it did to the environment.
# Descriptors: 8 holds stdout for the function, and 9 brings its changes back.
# shellcheck disable=SC2154 # save-variables.sh writes `envhop_sh` and `envhop_login` before this.
envhop_call() {
  envhop_status=0
  {
    envhop_changes=$(ENVHOP_LOGIN_SH=$envhop_sh "$envhop_sh" "$envhop_login/call.sh" "$@" 9>&1 >&8 8>&-) ||
      envhop_status=$?
  } 8>&1
  { eval "$envhop_changes"; } 2>/dev/null || :
  return "$envhop_status"
}
