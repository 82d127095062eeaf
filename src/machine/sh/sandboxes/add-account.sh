# Runs once in a sandbox, as root. The image knows nothing of the host's user, who needs a home and, for git and ssh,
# a name.
#
# Arguments: UID GID HOME [FOLDER]..., where each FOLDER is handed over too
# Output: none
uid=$1 gid=$2 home=$3
shift 2

for folder; do
  mkdir -p "$folder" || exit
  chown "$uid:$gid" "$folder" 2>/dev/null || chmod 777 "$folder" || exit
done
# Codex's shared server would outlive the terminal, with the conversation's lock and the first command's variables.
if [ ! -e /etc/codex/config.toml ] && mkdir -p /etc/codex; then
  printf '[features]\ndaemon_auto_start = false\n' >/etc/codex/config.toml
fi
while IFS=: read -r _ _ known _; do
  [ "$known" != "$uid" ] || exit 0
done </etc/passwd
# Most programs do without a name, so a read-only file is no failure.
echo "sandbox:x:$uid:$gid::$home:/bin/sh" >>/etc/passwd
exit 0
