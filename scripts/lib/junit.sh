# shellcheck shell=bash disable=SC2154 # common.sh sets the variables
# Runs the tests that need a device, which Maven builds but does not run. Source after java.sh.

# junit_command MODULES JVM_OPTIONS SELECTION...: sets $junit to the command that runs those modules' selected tests.
junit_command() {
  local module directories=() options class_path
  for module in $1; do directories+=("$root/$module/target/test-classes"); done
  [[ -d ${directories[0]} ]] || die "Nothing is built yet. Run scripts/test without options first."
  read -ra options <<<"$2"
  class_path=$(printf '%s:' "${directories[@]}" "$root"/{perf-tools/target/verbs4j.jar,examples/target/examples.jar} \
    "$root"/{test-support,verbs-netty}/target/{classes,dependency/*.jar})
  [[ " $1 " != *" jmh-bench "* ]] || class_path+=$root/jmh-bench/target/benchmarks.jar:
  # shellcheck disable=SC2034 # the caller runs it
  junit=("$JAVA_HOME/bin/java" "${options[@]}" --enable-native-access=ALL-UNNAMED -Dverbs4j.root="$root"
    -Dverbs4j.perftest="${VERBS4J_PERFTEST:-}" -cp "${class_path%:}" org.junit.platform.console.ConsoleLauncher execute
    "${directories[@]/#/--scan-class-path=}" "${@:3}" --disable-banner --disable-ansi-colors --details=testfeed)
}
