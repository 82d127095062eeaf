#!/bin/bash
# shellcheck shell=bash
# A real one-node Slurm, as root on the lab's host h1, which is then its login node.
#
#   slurm.sh DIR
#
# The node, node1, shares h1's accounts and home folders, and has a /tmp of its own. It ends with the lab.
set -eu
dir=$1
export PATH=/usr/sbin:/usr/bin:/sbin:/bin SLURM_CONF=$dir/slurm.conf
# Most clusters track processes by cgroup, so that none outlives its step. With cgroup v2 that would need systemd.
if [ -d /sys/fs/cgroup/freezer ]; then tracker=cgroup; else tracker=linuxproc; fi

if [ "${2-}" = node ]; then
  hostname node1
  mount -t tmpfs tmpfs /tmp
  if [ "$tracker" = cgroup ]; then
    mount -t tmpfs tmpfs /sys/fs/cgroup
    mount -m -t cgroup -o freezer cgroup /sys/fs/cgroup/freezer
  fi
  munged --foreground --force --key-file "$dir/munge/key" --socket "$dir/munge/socket" \
    --pid-file /run/munged.pid --seed-file "$dir/munge/seed" &
  until [ -S "$dir/munge/socket" ]; do sleep .1; done
  slurmctld -D &
  slurmd -D &
  wait
fi

mkdir -p "$dir"/{state,spool,munge} /etc/slurm
(umask 077 && head -c 128 /dev/urandom >"$dir/munge/key")
cat >"$SLURM_CONF" <<END
ClusterName=lab
SlurmctldHost=node1(10.77.0.1)
SlurmUser=root
AuthInfo=socket=$dir/munge/socket
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
ProctrackType=proctrack/$tracker
TaskPlugin=task/none
KillWait=5
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
PropagateResourceLimits=NONE
TaskProlog=$dir/prolog
GresTypes=gpu
NodeName=node1 NodeAddr=10.77.0.1 CPUs=32 RealMemory=4096 Gres=gpu:a100:2
PartitionName=main Nodes=node1 Default=YES State=UP DefMemPerCPU=1
PartitionName=short Nodes=node1 State=UP DefMemPerCPU=1 MaxTime=10
END
# Two devices stand for GPUs, which Slurm only counts and names.
printf 'Name=gpu Type=a100 File=%s\n' /dev/zero /dev/full >"$dir/gres.conf"
echo CgroupPlugin=cgroup/v1 >"$dir/cgroup.conf"
printf '#!/bin/sh\necho export LAB_HOST=node1\n' >"$dir/prolog"
chmod 755 "$dir/prolog"
ln -sf "$SLURM_CONF" /etc/slurm/slurm.conf
echo '10.77.0.1 node1' >>/etc/hosts
if [ $tracker = cgroup ]; then
  # Below the caller's cgroup. The lab removes those that bear its name.
  own=/sys/fs/cgroup/freezer$(sed -n 's/^[0-9]*:freezer://p' /proc/self/cgroup)/$(basename "${dir%/*}")-slurm
  mkdir "$own"
  echo $$ >"$own/cgroup.procs"
fi
setsid unshare --mount --uts --cgroup bash "$0" "$dir" node </dev/null >"$dir/log" 2>&1 &
until [ "$(sinfo -h -p main -o %t 2>/dev/null)" = idle ]; do
  [ $SECONDS -lt 60 ] || { tail "$dir/log" >&2; exit 1; }
  sleep .2
done
