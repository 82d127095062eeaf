# Says what sshd would know of this account.
#
# Arguments: none
# Output, each ended by a NUL: the home folder, or this folder if there is none; the umask; OpenSSH's SFTP server, or
# nothing
CDPATH='' cd -- "${HOME:-.}" 2>/dev/null || :
server=''
for folder in /usr/lib/openssh /usr/libexec/openssh /usr/lib/ssh /usr/libexec/ssh /usr/libexec; do
  [ ! -x "$folder/sftp-server" ] || server=${server:-$folder/sftp-server}
done
printf '%s\000' "$PWD" "$(umask)" "$server"
