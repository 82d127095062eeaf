#!/bin/bash
# shellcheck shell=bash
# A real one-node Kubernetes on the lab's network, with the image `busybox`. It ends with the lab.
#
#   kubernetes.sh LAB-DIR PROGRAM-DIR
#
# It writes LAB-DIR/k8s/kubeconfig. No controller runs, and a pod's own network reaches only its node. Needs cgroup v1.
set -eu
lab=$1 programs=$2 dir=$1/k8s address=10.77.0.3
export PATH=$programs:/usr/sbin:/usr/bin:/sbin:/bin KUBECONFIG=$dir/kubeconfig KUBECACHEDIR=$dir/cache

retry() {
  for _ in $(seq 400); do
    "$@" >/dev/null 2>&1 && return
    sleep .2
  done
  tail -n 5 "$dir"/*.log >&2
  return 1
}

write_image() {
  local image=$dir/image sum
  mkdir "$image"
  tar -C "$lab/busybox" -cf "$image/layer.tar" .
  sum=$(sha256sum <"$image/layer.tar")
  cat >"$image/config.json" <<END
{"architecture": "$(dpkg --print-architecture)", "os": "linux",
 "config": {"Env": ["PATH=/bin"], "Cmd": ["sh", "-c", "trap exit TERM; sleep 999999 & wait"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:${sum%% *}"]}}
END
  echo '[{"Config": "config.json", "RepoTags": ["busybox:latest", "busybox:1"], "Layers": ["layer.tar"]}]' >"$image/manifest.json"
  tar -C "$image" -cf "$dir/image.tar" manifest.json config.json layer.tar
}

write_config() {
  local admin guest
  admin=$(openssl rand -hex 16) guest=$(openssl rand -hex 16)
  printf '%s\n' "$admin,admin,1,system:masters" "$guest,guest,2" >"$dir/tokens"
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -addext "subjectAltName=IP:$address,IP:10.77.0.4" \
    -keyout "$dir/key" -out "$dir/cert" 2>/dev/null
  cat >"$KUBECONFIG" <<END
apiVersion: v1
kind: Config
current-context: lab
clusters:
  - {name: lab, cluster: {server: "https://$address:6443", certificate-authority: "$dir/cert"}}
  - {name: other, cluster: {server: "https://10.77.0.4:6443", certificate-authority: "$dir/cert"}}
users: [{name: admin, user: {token: "$admin"}}, {name: guest, user: {token: "$guest"}}]
contexts:
  - {name: lab, context: {cluster: lab, user: admin}}
  - {name: guest, context: {cluster: lab, user: guest}}
  - {name: "me@arn:aws:eks/other", context: {cluster: other, user: admin}}
END
  cat >"$dir/containerd.toml" <<END
version = 2
root = "$dir/containerd"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "busybox:latest"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {conf_dir = "$dir/cni", bin_dir = "/usr/lib/cni"}
END
  mkdir "$dir/cni"
  cat >"$dir/cni/pods.conf" <<END
{"cniVersion": "0.4.0", "name": "pods", "type": "ptp", "ipam": {"type": "host-local", "subnet": "10.78.0.0/24"}}
END
  cat >"$dir/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
failSwapOn: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
resolvConf: ""
volumePluginDir: $dir/volumes
END
}

up() {
  local name path
  mkdir -p "$dir/sysctl"
  write_image
  write_config
  ip netns add k8s
  ip link add v3 type veth peer name eth0 netns k8s
  ip link set v3 master br0 up
  # The second address stands for another cluster.
  for name in $address 10.77.0.4; do ip -n k8s addr add "$name/24" dev eth0; done
  for name in eth0 lo; do ip -n k8s link set $name up; done
  (
    # Below the caller's cgroups, whose limits therefore hold. The lab removes those that bear its name.
    while IFS=: read -r _ name path; do
      name=${name#name=}
      path=/sys/fs/cgroup/${name:-unified}${path%/}/$(basename "$lab")-k8s
      mkdir "$path"
      for name in cpuset.cpus cpuset.mems; do [ ! -e "$path/$name" ] || cat "$path/../$name" >"$path/$name"; done
      echo $BASHPID >"$path/cgroup.procs"
    done <<<"$(cat /proc/self/cgroup)"
    exec setsid nsenter --net=/run/netns/k8s unshare --mount --uts --ipc --cgroup --pid --fork --mount-proc \
      --kill-child env -i "$0" "$lab" "$programs" node
  ) </dev/null >"$dir/node.log" 2>&1 &
  retry kubectl get node/node1 namespace/default
}

# Process 1 of the node.
node() {
  local name key
  hostname node1
  mount --make-rshared /
  for name in /run /opt /var/lib /var/log; do mount -t tmpfs tmpfs $name; done
  umount -R /sys/fs/cgroup
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while IFS=: read -r _ name _; do
    case $name in
      '') mount -m -t cgroup2 cgroup2 /sys/fs/cgroup/unified ;;
      name=*) mount -m -t cgroup -o "none,$name" cgroup "/sys/fs/cgroup/${name#name=}" ;;
      *) mount -m -t cgroup -o "$name" cgroup "/sys/fs/cgroup/$name" ;;
    esac
  done </proc/self/cgroup
  # kubelet writes these machine-wide settings, so it gets plain files in their place.
  for key in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
    kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
    cat "/proc/sys/$key" >"$dir/sysctl/${key##*/}"
    mount --bind "$dir/sysctl/${key##*/}" "/proc/sys/$key"
  done
  etcd --data-dir /var/lib/etcd >"$dir/etcd.log" 2>&1 &
  containerd --config "$dir/containerd.toml" >"$dir/containerd.log" 2>&1 &
  kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address=$address \
    --service-cluster-ip-range=10.79.0.0/24 --tls-cert-file="$dir/cert" --tls-private-key-file="$dir/key" \
    --service-account-issuer=lab --service-account-key-file="$dir/key" --service-account-signing-key-file="$dir/key" \
    --token-auth-file="$dir/tokens" --authorization-mode=RBAC \
    --disable-admission-plugins=ServiceAccount,TaintNodesByCondition \
    --kubelet-preferred-address-types=InternalIP >"$dir/apiserver.log" 2>&1 &
  retry ctr -n k8s.io images import "$dir/image.tar"
  retry kubectl get --raw /readyz
  kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port=0 >"$dir/scheduler.log" 2>&1 &
  kubelet --config "$dir/kubelet.yaml" --kubeconfig "$KUBECONFIG" --node-ip $address >"$dir/kubelet.log" 2>&1 &
  while :; do wait || :; sleep 1; done
}

"${3:-up}"
