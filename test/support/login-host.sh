#!/bin/sh
# login-host.sh DIR PORT PASSWORD: an sshd that asks questions, with accounts that only its own mount namespace has.
set -eu
dir=$1 port=$2 password=$3
mkdir "$dir/etc" "$dir/work" "$dir/home"
mount -t overlay overlay -o "lowerdir=/etc,upperdir=$dir/etc,workdir=$dir/work" /etc
mount --bind "$dir/home" /home
mount -t tmpfs -o mode=755 tmpfs /run
mount -t tmpfs tmpfs /tmp
mkdir /run/sshd

# A cheap hash: the usual one takes a tenth of a second, on purpose.
hash=$(perl -e 'print crypt $ARGV[0], q($1$lab)' "$password")
uid=61000
for account in secret:bash twice:bash fish:fish tcsh:tcsh hijacked:bash stuck:bash; do
  name=${account%:*} uid=$((uid + 1))
  echo "$name:x:$uid:$uid::/home/$name:$(command -v "${account#*:}")" >>/etc/passwd
  echo "$name:$hash:::::::" >>/etc/shadow
  install -d -o "$uid" "/home/$name"
done
printf '%s\n' 'auth required pam_unix.so nodelay' 'account required pam_permit.so' 'session required pam_permit.so' \
  >/etc/pam.d/sshd

ssh-keygen -q -t ed25519 -N '' -f "$dir/key"
cat >"$dir/sshd_config" <<END
ListenAddress 10.77.0.254:$port
HostKey $dir/key
AuthorizedKeysFile ${dir%/*}/id.pub
StrictModes no
UsePAM yes
PidFile none
SetEnv LAB_HOST=asking
AuthenticationMethods publickey
Match User secret
  AuthenticationMethods password
Match User twice
  AuthenticationMethods password,keyboard-interactive
END
exec /usr/sbin/sshd -D -E "$dir/log" -f "$dir/sshd_config"
