# shellcheck shell=bash disable=SC2154 # common.sh and kubernetes.sh set the variables
# Starts a cluster of real kubelets with containerd, CNI and CoreDNS, whose pods run on the mlx5 rig. Source after kubernetes.sh, in
# new network, mount, UTS, IPC, cgroup and PID namespaces. There is no device plugin, and no limit on CPU or memory.

# Makes the machine's cgroups and settings read-only here, since a kubelet would change both.
protect_the_machine() {
  local each
  (($$ == 1)) || die "This needs namespaces of its own. Run 'scripts/test-deploy kubelets'."
  mount -t tmpfs none /run
  while read -r each; do mount -o remount,bind,ro "$each"; done < <(awk '$2 ~ "^/sys/fs/cgroup" {print $2}' /proc/mounts)
  ! mountpoint -q /sys/fs/cgroup/unified || umount /sys/fs/cgroup/unified
  for each in vm kernel fs; do
    mount --bind /proc/sys/$each /proc/sys/$each
    mount -o remount,bind,ro /proc/sys/$each
  done
  # A kubelet insists on these values, so it is shown plain files that have them.
  for each in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 kernel/keys/root_max{keys=1000000,bytes=25000000}; do
    echo "${each#*=}" >"/run/${each//\//.}"
    mount --bind "/run/${each//\//.}" "/proc/sys/${each%=*}"
  done
  : >/run/resolv.conf
}

# describe NODE LINE...: gives the node's new pods these devices of the rig. Their counters are hidden, as those of a shared device are.
describe() {
  local node=$1
  printf '%s speed=2.5 hide=counters\n' "${@:2}" >"/run/rig/$node"
  printf '%s speed=2.5\n' "${@:2}" >"/run/rig/$node.sys"
  MLX5RIG_TREE=/run/rig/tree MLX5RIG_HOST=/run/rig/$node "$root/test-support/mlx5rig/run" true
  # The node's own sysfs has the same devices with their counters.
  MLX5RIG_TREE=/run/rig/tree MLX5RIG_HOST=/run/rig/$node.sys "$root/test-support/mlx5rig/run" true
  for device in "/run/rig/tree/hosts/run/rig/$node"/sys/class/infiniband/*; do
    cp "$device/node_guid" "/run/rig/tree/hosts/run/rig/$node.sys/sys/class/infiniband/${device##*/}/"
  done
}

# start_cluster COUNT IMAGE_ARCHIVE: starts gpu1 and so on. Each has the resource of the RDMA shared device plugin.
start_cluster() {
  local index other
  protect_the_machine
  ip link set lo up
  ip link add switch up type bridge
  ip address add 198.18.0.254/24 dev switch
  # Nothing forwards a Service's address here, so the API server has that of its own Service.
  ip address add 198.19.0.1/32 dev switch
  start_control_plane 198.19.0.1
  cat >"$scratch/Corefile" <<END
.:53 {
  bind 198.18.0.254
  kubernetes cluster.local in-addr.arpa {
    kubeconfig $KUBECONFIG test
    ttl 30
  }
  cache 30
}
END
  coredns -conf "$scratch/Corefile" &>>"$scratch/log" &
  servers+=($!)

  mkdir /run/rig
  make -s -C "$root/test-support/mlx5rig"
  cp "$root/test-support/target/mlx5rig/libmlx5rig.so" /run/rig
  for ((index = 1; index <= $1; index++)); do
    ip netns add gpu$index
    ip link add gpu$index up master switch type veth peer eth0 netns gpu$index
    ip -n gpu$index address add 198.18.0.$index/24 dev eth0
    ip -n gpu$index link set lo up
    ip -n gpu$index link set eth0 up
    ip -n gpu$index route add default via 198.18.0.254
    ip route add 10.244.$index.0/24 via 198.18.0.$index
    for ((other = 1; other <= $1; other++)); do
      ((other == index)) || ip -n gpu$index route add 10.244.$other.0/24 via 198.18.0.$other
    done
    describe gpu$index mlx5_0
    nsenter --net=/run/netns/gpu$index unshare --mount --uts "$root/scripts/lib/kubelet-start" $index "$scratch/gpu$index" "$2" &>"$scratch/gpu$index.log" &
    servers+=($!)
  done
  for ((index = 1; index <= $1; index++)); do
    patience=400 eventually "gpu$index joins" sh -c "tail -n 5 '$scratch/gpu$index.log'; kubectl wait --for=condition=Ready node/gpu$index"
    offer gpu$index 63
  done
}

# offer NODE COUNT: stands in for the device plugin.
offer() {
  quietly kubectl patch node "$1" --subresource=status -p "{\"status\": {\"capacity\": {\"rdma/rdma_shared_device_a\": \"$2\"}}}"
  eventually "$1 offers $2 devices" sh -c "kubectl get node $1 -o json | jq -e '.status.allocatable[\"rdma/rdma_shared_device_a\"] == \"$2\"'"
}
