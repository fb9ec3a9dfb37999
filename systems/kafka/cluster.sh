# shellcheck shell=bash disable=SC2154 # systems.sh sets the variables
# Sets a Kafka cluster up. Source after systems.sh, with $brokers set. Broker N serves TLS on port 909N, and plain text on 919N.

ids=$(seq "$brokers")
addresses() { for id in $ids; do echo "${2:+$id@}localhost:$1$id"; done | paste -sd,; }

write_client_settings() {
  "$JAVA_HOME/bin/keytool" -J-XX:TieredStopAtLevel=1 -genkeypair -keyalg EC -dname CN=localhost -ext san=dns:localhost \
    -keystore "$work/keys.p12" -storepass example 2>"$work/keytool.log"
  printf '%s\n' ssl.{key,trust}store.{location="$work/keys.p12",password=example,type=PKCS12} >"$work/keys"
  cp "$work/keys" "$work/tls"
  printf '%s\n' security.protocol=SSL {request.timeout.ms,socket.connection.setup.timeout{,.max}.ms}="${patience}000" >>"$work/tls"
}

# write_broker_settings ID LISTENER: the brokers talk to each other on that listener.
write_broker_settings() {
  cat "$work/keys" - >"$work/broker$1" <<END
node.id=$1
process.roles=broker,controller
listeners=SSL://localhost:909$1,PLAINTEXT://localhost:919$1,CONTROLLER://localhost:929$1
advertised.listeners=SSL://localhost:909$1,PLAINTEXT://localhost:919$1
inter.broker.listener.name=$2
controller.listener.names=CONTROLLER
listener.security.protocol.map=SSL:SSL,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
controller.quorum.voters=$(addresses 929 with-ids)
initial.broker.registration.timeout.ms=${patience}000
log.dirs=$work/data$1
log.cleaner.enable=false
num.partitions=3
default.replication.factor=$brokers
min.insync.replicas=$((brokers / 2 + 1))
offsets.topic.num.partitions=1
offsets.topic.replication.factor=$brokers
group.initial.rebalance.delay.ms=0
END
  finish "format$1" "${plain_java[@]}" kafka.tools.StorageTool format --cluster-id verbs4j-kafka-example0 --config "$work/broker$1" >/dev/null
}

# start_broker ID JAVA...
start_broker() {
  rm -f "$work/broker$1.log"
  start "broker$1" "${@:2}" kafka.Kafka "$work/broker$1"
}

await_broker() { await "broker $1" has_logged "broker$1" "Kafka Server started"; }
