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
for account in secret:bash twice:bash fish:fish tcsh:tcsh hijacked:bash stuck:bash single:sh coached:sh \
  push1:sh link1:sh link2:sh 'CORP\ann:sh'; do
  name=${account%:*} uid=$((uid + 1))
  printf '%s\n' "$name:x:$uid:$uid::/home/$name:$(command -v "${account#*:}")" >>/etc/passwd
  printf '%s\n' "$name:$hash:::::::" >>/etc/shadow
  install -d -o "$uid" "/home/$name"
done
echo 'Take the code from your token.' >/etc/instructions
cat >/etc/pam.d/sshd <<END
auth [success=1 default=ignore] pam_succeed_if.so quiet user != coached
auth optional pam_echo.so file=/etc/instructions
auth required pam_unix.so nodelay
account required pam_permit.so
session required pam_permit.so
END

# Stands for a push to a phone: the key is accepted only once the account's home has a file named `approved`.
cat >/etc/await-approval <<END
#!/bin/sh
touch "/home/\$1/waiting"
for _ in \$(seq 600); do [ -e "/home/\$1/approved" ] && exec cat ${dir%/*}/id.pub; sleep 0.2; done
END
chmod 755 /etc/await-approval
echo 'To authenticate, visit: https://login.example/a/1f2e' >/etc/login-link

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
Match User coached
  AuthenticationMethods keyboard-interactive
Match User single
  AuthenticationMethods password
  MaxSessions 1
Match User push*,link*
  AuthorizedKeysFile none
  AuthorizedKeysCommand /etc/await-approval %u
  AuthorizedKeysCommandUser root
Match User link*
  Banner /etc/login-link
END
exec /usr/sbin/sshd -D -E "$dir/log" -f "$dir/sshd_config"
