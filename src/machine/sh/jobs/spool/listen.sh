# Runs in the live shell. From now on, the notices of the jobs in some spools come to this link, and their ssh agent
# is this link's.
#
# Arguments: MARK NAME AGENT SPOOL...
#   MARK   frames each notice
#   NAME   for this link's pipe, which goes in the last spool that is still there
#   AGENT  "yes" if SSH_AUTH_SOCK lasts only as long as the link
# Output: none
# Descriptors: the live shell keeps 8, the pipe's writing end, so the relay ends when it does, however that happens.
notice_mark=$1 pipe_name=$2 follows_agent=$3
shift 3
. ./relay.sh

exec 8>&-
[ -z "${relay-}" ] || wait "$relay"
relay='' notices=''
for spool; do
  if is_own_folder "$spool"; then notices=$spool/notices.$pipe_name; fi
done

# A failed `exec` would end the shell, so `true` tries first.
if [ -n "$notices" ] && mkfifo "$notices" 2>/dev/null && true 8<>"$notices"; then
  exec 8<>"$notices"
  {
    (
      # With a redirection in place of `exec`, mksh would keep a copy of the writing end.
      exec <&7 >&2 7<&- 8>&- 9>&-
      relay_notices "$notice_mark"
    ) &
    relay=$!
  } 7<"$notices"
fi
for spool; do
  is_own_folder "$spool" || continue
  [ -z "$relay" ] || ln -sf "$notices" "$spool/notices"
  if [ -n "$follows_agent" ] && [ -S "${SSH_AUTH_SOCK-}" ]; then ln -sf "$SSH_AUTH_SOCK" "$spool/agent"; fi
done 2>/dev/null
