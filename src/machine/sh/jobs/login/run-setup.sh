# Runs a setup in a command's own shell, and reports the environment before and after it.
#
# Arguments: MARK SETUP
# Output: a report, "MARKoutput MARK", what the setup prints, and if that succeeds a second report and "MARKend ".
#   A report is a run of "MARKKIND NAME MARKTEXT", where KIND is "variable", "definition" or "umask".
# Status: the setup's own
envhop_mark=$1 envhop_setup=$2
set --
. ./variables.sh
. ../lib/print-text.sh

# envhop_entry KIND NAME TEXT
envhop_entry() {
  envhop_print "$envhop_mark$1 $2$envhop_mark$3"
}

# shellcheck disable=SC3044 # Only bash gets here.
envhop_report_definitions() {
  for envhop_name in $(compgen -A function); do
    case $envhop_name in envhop_*) continue ;; esac
    envhop_entry definition "$envhop_name" ''
    declare -f -- "$envhop_name"
  done
  envhop_entry definition 'exported functions' "$(declare -Fx)"
  envhop_entry definition 'all aliases' "$(alias -p)"
}

envhop_report() (
  set +eux -f
  unset IFS
  for envhop_name in $(list_exported); do
    if read_variable "$envhop_name"; then envhop_entry variable "$envhop_name" "$envhop_value"; fi
  done
  envhop_entry umask '' "$(umask)"
  [ -z "${BASH_VERSION-}" ] || envhop_report_definitions
)

envhop_report
envhop_entry output '' ''
eval "$envhop_setup"
{ envhop_status=$? && set +x; } 2>/dev/null
[ "$envhop_status" = 0 ] || exit "$envhop_status"
envhop_report
envhop_entry end '' ''
