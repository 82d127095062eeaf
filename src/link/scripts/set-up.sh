# Prepares the live shell, and runs in that shell itself.
#
# Arguments and output: none
# Leaves two variables: `scratch`, a private folder that goes with the shell, or empty if nothing is writable; and
# `leaving`, shell text that later scripts may set, to be run as the shell exits.
. ./scratch.sh

# A container's terminal outlives its client. So its shell leaves a note, and is hung up on when this link ends.
hang_up_terminals() {
  for envhop_note in "$scratch"/*.terminal; do
    read -r envhop_pid <"$envhop_note" || continue
    # The number may be another process's by now.
    case $(tr -d '\000' <"/proc/$envhop_pid/cmdline") in
      *"$envhop_note"*) kill -HUP "-$envhop_pid" || kill -HUP "$envhop_pid" ;;
    esac
  done 2>/dev/null
}

scratch='' leaving=''
# A hop from here keeps its socket in that folder. So a first round passes over a base that is too long or odd for one.
for envhop_round in short any; do
  for envhop_base in "${XDG_RUNTIME_DIR-}" "${TMPDIR-}" /tmp /dev/shm; do
    [ -n "$envhop_base" ] || continue
    if [ "$envhop_round" = short ]; then
      case $envhop_base in *[!A-Za-z0-9_./-]*) continue ;; esac
      [ "${#envhop_base}" -le 62 ] || continue
    fi
    if scratch=$(mktemp -d "${envhop_base%/}/envhop-XXXXXX" 2>/dev/null); then break 2; fi
  done
done
[ -z "$scratch" ] || claim_scratch
trap '[ -z "$scratch" ] || { hang_up_terminals; rm -rf "$scratch"; }; eval "$leaving"' EXIT
trap exit HUP PIPE TERM
