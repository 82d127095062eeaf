# Stands for envhop in a sandbox. A repository's hook may run `envhop guard` before each command of every agent, and
# refuse the command if that fails. Only a worker has to be stopped.
#
# Arguments: WORKSPACE [ARGUMENT]...
# Output: why it fails, on stderr
# Descriptors: 0 has the hook's event, which is read and dropped.
envhop_workspace=$1 envhop_command=${2-}

if [ "$envhop_command" != guard ]; then
  echo 'envhop is not installed in this sandbox.' >&2
  exit 127
fi
cat >/dev/null
envhop_variable=$(tr -d ' \t\r\n' 2>/dev/null <"$envhop_workspace/control-room.json" |
  sed -n 's/.*"profile_variable":"\([A-Za-z_][A-Za-z0-9_]*\)".*/\1/p')
eval "envhop_profile=\${${envhop_variable:-CR_PROFILE}-}"
[ -n "${envhop_profile-}${ENVHOP_WORKER-}" ] || exit 0
echo 'guard: denied: envhop is not installed in this sandbox, so a worker cannot be guarded.' \
  'Instead: end with BLOCKED and this reason.' >&2
exit 2
