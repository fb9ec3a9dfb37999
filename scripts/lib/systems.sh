# shellcheck shell=bash disable=SC2154 # common.sh sets the variables
# What the scripts in systems/ share. Source after common.sh, inside the tier, with $system set.

work=$(mktemp -d)
declare -A pid_of
export MLX5RIG_LOG=$work/rig.log
patience=120
[[ $RDMA_KIND == rig ]] || patience=900

ours=$(printf '%s:' "$root"/verbs-{core,transport,nio}/target/classes)
jars=$root/systems/$system/target/classes:$root/systems/$system/target/jars/'*'
flags=(-Djava.nio.channels.spi.SelectorProvider=io.verbs4j.nio.RdmaSelectorProvider
  --add-exports=java.base/sun.nio.ch=ALL-UNNAMED --enable-native-access=ALL-UNNAMED)
# Many JVMs share few cores here, so each starts cheaply and gets long to set a connection up.
frugal=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx512m "-Dverbs4j.nio.timeout=$patience")
# shellcheck disable=SC2034 # the callers use them
plain_java=("$JAVA_HOME/bin/java" "${frugal[@]}" -cp "$jars")
# shellcheck disable=SC2034
rdma_java=("$JAVA_HOME/bin/java" "${frugal[@]}" "${flags[@]}" -cp "$ours$jars")

stop() {
  kill -s "$1" "${pid_of[$2]}" 2>/dev/null || true
  wait "${pid_of[$2]}" 2>/dev/null || true
  unset "pid_of[$2]"
}

clean_up() {
  local status=$? name
  for name in "${!pid_of[@]}"; do stop KILL "$name"; done
  ((status == 0)) || tail -n 25 "$work"/*.log | cut -c 1-300 >&2
  rm -rf "$work"
}
trap clean_up EXIT

# start NAME COMMAND...: runs it in the background, with its output in NAME.log.
start() {
  "${@:2}" >>"$work/$1.log" 2>&1 &
  pid_of[$1]=$!
}

# finish NAME COMMAND...: runs it to its end, with its errors in NAME.log.
finish() { timeout $((3 * patience)) "${@:2}" 2>>"$work/$1.log" || die "$1 failed."; }

# await WHAT COMMAND...: waits until the command succeeds.
await() {
  local end=$((SECONDS + patience))
  until "${@:2}"; do
    ((SECONDS < end)) || die "Waited in vain for $1."
    sleep 0.3
  done
}

has_logged() { grep -qs "$2" "$work/$1.log"; }

# Fails unless the program has connected over RDMA, and never over TCP.
expect_only_rdma() {
  has_logged "$1" "over RDMA" || die "$1 has not connected over RDMA."
  ! grep "connected to .* over TCP" "$work/$1.log" || die "$1 has fallen back to TCP."
}

# Prints how many bytes the rig's NIC has carried on queue pairs that have ended.
rig_bytes() { sed -n 's/.* bytes=\([0-9]*\).*/\1/p' "$MLX5RIG_LOG" 2>/dev/null | awk '{ sum += $1 } END { printf "%.0f", sum }'; }

has_carried() { (($(rig_bytes) >= $1)); }

# Fails unless the rig's own log has at least so many bytes. Soft-RoCE keeps no such log.
expect_carried() {
  [[ $RDMA_KIND == rig ]] || return 0
  await "$1 bytes in the rig's log" has_carried "$1"
  say "The rig's NIC has carried $(rig_bytes) bytes"
}
