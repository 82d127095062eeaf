#!/bin/bash
# shellcheck shell=bash
# Runs a command beside two real OpenSSH hosts, h1 and h2, each with its own Docker engine.
#
#   namespaces.sh run DIR COMMAND...
#
# Everything lives in private namespaces and ends with the command: the machine gains no interface, listener or user,
# and the command reaches nothing but the two hosts. Needs root. Each host has its own /etc, /home, /root, /opt, /run,
# /tmp and /var/tmp, and the machine's root file system is read-only there. So a host may not see the checkout or Node.
# It does see DIR, which must lie in /var/tmp.
set -eu
verb=$1 dir=$2
shift 2
self=$(realpath "$0")
callers_path=$PATH
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH

run() {
  trap 'find /sys/fs/cgroup -depth -type d -path "*/$(basename "$dir")*" -delete 2>/dev/null || :' EXIT
  PATH=$callers_path "$(command -v unshare)" --mount --pid --fork --mount-proc --kill-child "$self" lab "$dir" "$@"
}

# Process 1 of the lab.
lab() {
  mkdir -p /run/netns
  mount -t tmpfs tmpfs /run/netns
  hide_profile
  ip netns attach outside $$
  ip netns add client
  ip -n client link add br0 type bridge
  ip -n client addr add 10.77.0.254/24 dev br0
  ip -n client addr add fd77::254/64 dev br0 nodad || :
  ip -n client link set br0 up
  ip -n client link set lo up
  start_host 1
  start_host 2
  import_image
  PATH=$callers_path "$(command -v nsenter)" --net=/run/netns/client "$@"
}

# What the machine's packages add to a login would differ between machines. Environment Modules starts Tcl in each.
hide_profile() {
  [ ! -d /etc/profile.d ] || mount -t tmpfs -o mode=755 tmpfs /etc/profile.d
}

start_host() {
  local n=$1 host=$dir/h$1
  mkdir -p "$host"/{home,root,var-tmp,etc,work,docker}
  ip netns add "h$n"
  ip -n client link add "v$n" type veth peer name eth0 netns "h$n"
  ip -n client link set "v$n" master br0 up
  ip -n "h$n" addr add "10.77.0.$n/24" dev eth0
  ip -n "h$n" addr add "fd77::$n/64" dev eth0 nodad || :
  ip -n "h$n" link set eth0 up
  ip -n "h$n" link set lo up
  setsid nsenter --net="/run/netns/h$n" unshare --mount --uts --pid --fork --mount-proc --kill-child \
    env -i PATH="$PATH" "$self" host "$dir" "$n" </dev/null >"$host/log" 2>&1 &
}

import_image() {
  local root=$dir/busybox name
  mkdir -p "$root"/{bin,etc,root}
  mkdir -m 1777 "$root/tmp"
  cp "$(command -v busybox)" "$root/bin/"
  chroot "$root" /bin/busybox --install -s /bin
  echo 'root:x:0:0::/root:/bin/sh' >"$root/etc/passwd"
  for name in h1 h2; do
    local docker=(env DOCKER_CONFIG="$dir" docker --host "unix://$dir/$name/docker.sock")
    for _ in $(seq 300); do
      "${docker[@]}" version >/dev/null 2>&1 && break
      sleep .1
    done
    tar -C "$root" -c . | "${docker[@]}" import - busybox >/dev/null || { tail "$dir/$name/log" >&2; exit 1; }
  done
}

# Process 1 of a host.
host() {
  local n=$1 host=$dir/h$1 folder
  hostname "h$n"
  mount -t overlay overlay -o "lowerdir=/etc,upperdir=$host/etc,workdir=$host/work" /etc
  hide_profile
  rm -f /etc/resolv.conf
  echo 'nameserver 127.0.0.1' >/etc/resolv.conf
  replace_var_tmp "$host/var-tmp"
  mount --bind "$host/home" /home
  chmod 700 "$host/root"
  mount --bind "$host/root" /root
  mount --make-rshared /
  mkdir -p /var/{cache,lib}/containers
  for folder in /run /tmp /opt /dev/shm /var/{cache,lib}/containers /var/log; do mount -t tmpfs tmpfs "$folder"; done
  chmod 755 /run
  # The rest is the machine's own, which a host's root, or a test that goes wrong, must not change.
  mount -o remount,bind,ro /
  mkdir -p /run/sshd /etc/docker
  groupadd -f docker
  add_account dev -G docker
  add_account guest
  add_account admin -G docker
  echo 'admin ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/lab
  echo "127.0.1.1 h$n" >/run/hosts
  cat /etc/hosts >>/run/hosts
  mount --bind /run/hosts /etc/hosts
  start_podman "$n"
  echo '{}' >/etc/docker/daemon.json
  dockerd --data-root "$host/docker" --cgroup-parent "/$(basename "$dir")-h$n" --bridge=none \
    --host unix:///run/docker.sock --host "unix://$host/docker.sock" \
    --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false &
  /usr/sbin/sshd -D -e -f "$dir/sshd_config" -h "$host/key" -p 22 -p 2222 -o UsePAM=no -o "SetEnv=LAB_HOST=h$n" \
    -o AcceptEnv=XDG_CACHE_HOME -o PasswordAuthentication=no -o KbdInteractiveAuthentication=no &
  while :; do wait || :; sleep 1; done
}

# Of the machine's /var/tmp, only the lab's folder stays in sight.
replace_var_tmp() {
  local own=$1 inside
  inside=$own/$(basename "$dir")
  chmod 1777 "$own"
  mkdir "$inside"
  mount --bind "$dir" "$inside"
  mount --rbind "$own" /var/tmp
}

# Without systemd, and with no cgroups of its own. This machine's `podman` is a client of h1's, as on macOS.
start_podman() {
  mkdir -p /etc/containers
  printf '%s\n' '[containers]' 'cgroups = "no-conmon"' 'default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]' \
    '[engine]' 'cgroup_manager = "cgroupfs"' 'events_logger = "none"' >/etc/containers/containers.conf
  printf '%s\n' '[storage]' 'driver = "vfs"' 'graphroot = "/var/lib/containers/storage"' \
    'runroot = "/run/containers/storage"' >/etc/containers/storage.conf
  [ "$1" != 1 ] || podman system service --time=0 "unix://$dir/h1/podman.sock" &
}

# Each account can also ssh on to the other host.
add_account() {
  local name=$1 folder=/home/$1/.ssh
  shift
  sed -i "/^$name:/d" /etc/passwd /etc/shadow /etc/group /etc/gshadow
  useradd -l -m -p '*' -s /bin/bash "$@" "$name"
  install -d -o "$name" "$folder"
  install -o "$name" -m 600 "$dir/id.pub" "$folder/authorized_keys"
  install -o "$name" -m 600 "$dir/id" "$folder/id_ed25519"
  install -o "$name" -m 600 "$dir/known_hosts" "$folder/known_hosts"
  printf 'Host h%s\n HostName 10.77.0.%s\n HostKeyAlias h%s\n' 1 1 1 2 2 2 >"$folder/config"
}

case $verb in
  run | lab | host) "$verb" "$@" ;;
  *) echo "usage: namespaces.sh run DIR COMMAND..." >&2; exit 2 ;;
esac
