# shellcheck shell=bash disable=SC2154 # common.sh sets the variables
# Starts a Kubernetes control plane, and gives it made-up Nodes. Source after common.sh.

# eventually WHAT COMMAND...: waits until the command succeeds.
eventually() {
  local start=$SECONDS
  until "${@:2}" &>"$scratch/attempt"; do
    ((SECONDS - start < ${patience:-150})) || die "This did not happen: $1. $(tail -n 20 "$scratch/attempt" "$scratch/log")"
    sleep 1
  done
}

# start_control_plane ADDRESS: sets $scratch and KUBECONFIG, and ends the servers when the script exits. It needs a network
# namespace of its own. Any address but 127.0.0.1 is for real kubelets, whose pods find the API server there.
start_control_plane() {
  local token store=http://127.0.0.1:2379 address=$1 controllers='*' admission=()
  if [[ $address == 127.0.0.1 ]]; then
    controllers=job,cronjob,daemonset,serviceaccount,serviceaccount-token,garbagecollector
    # Without a kubelet, nothing would remove the taint of a Node that is not ready yet.
    admission=(--disable-admission-plugins TaintNodesByCondition)
  fi
  scratch=$(mktemp -d)
  servers=()
  trap 'kill -KILL "${servers[@]}" 2>/dev/null || true; wait "${servers[@]}" 2>/dev/null || true; rm -rf "$scratch"' EXIT
  token=$(openssl rand -hex 16)
  echo "$token,test,1,system:masters" >"$scratch/tokens"
  quietly openssl genrsa -out "$scratch/key" 2048
  export KUBECONFIG=$scratch/config KUBECACHEDIR=$scratch/cache
  cat >"$KUBECONFIG" <<END
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://$address", certificate-authority: "$scratch/apiserver.crt"}}]
users: [{name: test, user: {token: "$token"}}]
END
  chmod 600 "$KUBECONFIG"

  etcd --data-dir "$scratch/etcd" --unsafe-no-fsync --listen-client-urls $store --advertise-client-urls $store \
    --listen-peer-urls http://127.0.0.1:2380 &>"$scratch/log" &
  servers+=($!)
  kube-apiserver --etcd-servers $store --bind-address "$address" --advertise-address "$address" --secure-port 443 --cert-dir "$scratch" \
    --token-auth-file "$scratch/tokens" --authorization-mode RBAC --endpoint-reconciler-type none --allow-privileged "${admission[@]}" \
    --kubelet-preferred-address-types InternalIP --service-cluster-ip-range 198.19.0.0/24 --service-account-issuer test \
    --service-account-key-file "$scratch/key" --service-account-signing-key-file "$scratch/key" &>>"$scratch/log" &
  servers+=($!)
  eventually "kube-apiserver starts" kubectl get namespace default
  kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 --kube-api-qps 200 --kube-api-burst 200 \
    --controllers "$controllers" --service-account-private-key-file "$scratch/key" --root-ca-file "$scratch/apiserver.crt" \
    --flex-volume-plugin-dir "$scratch/flex" &>>"$scratch/log" &
  servers+=($!)
  kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 &>>"$scratch/log" &
  servers+=($!)
  eventually "kube-controller-manager starts" kubectl get serviceaccount default
  say "$(kube-apiserver --version) is up"
}

# add_nodes COUNT: adds gpu0 and so on, which are tainted as GPU nodes are. Those with even numbers are in pool a.
add_nodes() {
  jq -n --argjson count "$1" '
    ({cpu: "64", memory: "1Ti", pods: "110", "nvidia.com/gpu": "8", "nvidia.com/hostdev": "8", "rdma/rdma_shared_device_a": "63"}
      + ([range(1; 9) | {"nvidia.com/rail\(.)": "1"}] | add)) as $has
    | range($count)
    | {apiVersion: "v1", kind: "Node",
       metadata: {name: "gpu\(.)", labels: {"kubernetes.io/hostname": "gpu\(.)", pool: (if . % 2 == 0 then "a" else "b" end)}},
       spec: {taints: [{key: "nvidia.com/gpu", value: "present", effect: "NoSchedule"}]},
       status: {capacity: $has, allocatable: $has, conditions: [{type: "Ready", status: "True"}]}}' | quietly kubectl create -f -
}

# Prints the pods that are not being deleted as a JSON list, with their containers' variables filled in as a kubelet does.
pods() {
  kubectl get pods -o json | jq '[.items[] | select(.metadata.deletionTimestamp == null) | . as $pod
    | (.spec.containers[], .spec.initContainers[]?) |= (
        ([.env[]? | {(.name): (.value // (.valueFrom.fieldRef.fieldPath // empty
          | if . == "spec.nodeName" then $pod.spec.nodeName
            else split("\u0027") as $path | $pod.metadata[$path[0][9:-1]][$path[1]] end) // "")}] | add) as $values
        | .env = $values
        | .command = [.command[]?, .args[]?
          | gsub("(?<whole>\\$\\$|\\$\\((?<name>\\w+)\\))"; if .name then $values[.name] // .whole else "$" end)])]'
}
