# shellcheck shell=bash disable=SC2154 # common.sh sets the variables
# Runs the tests that need a device, which Maven builds but does not run. Source after java.sh.

# The modules of the tools that have tests for a device.
# shellcheck disable=SC2034 # the callers use it
tools="tools-common perf-tools cluster-check cli"

# junit_command MODULES JVM_OPTIONS SELECTION...: sets $junit to the command that runs those modules' selected tests.
junit_command() {
  local module directories=() options class_path
  for module in $1; do directories+=("$root/$module/target/test-classes"); done
  [[ -d ${directories[0]} ]] || die "Nothing is built yet. Run scripts/test without options first."
  read -ra options <<<"$2"
  class_path=$(printf '%s:' "${directories[@]}" "$root"/{perf-tools/target/verbs4j.jar,examples/target/examples.jar} \
    "$root/verbs-nio/target/classes" "$root"/{test-support,verbs-netty}/target/{classes,dependency/*.jar})
  [[ " $1 " != *" jmh-bench "* ]] || class_path+=$root/jmh-bench/target/benchmarks.jar:
  # shellcheck disable=SC2034 # the caller runs it
  junit=("$JAVA_HOME/bin/java" "${options[@]}" --enable-native-access=ALL-UNNAMED -Dverbs4j.root="$root"
    -Dverbs4j.perftest="${VERBS4J_PERFTEST:-}" -cp "${class_path%:}" org.junit.platform.console.ConsoleLauncher execute
    "${directories[@]/#/--scan-class-path=}" "${@:3}" --disable-banner --disable-ansi-colors --details=testfeed)
}

failed_tests=

# run_tests TITLE COMMAND...: runs a JUnit command, and keeps what failed for end_if_tests_failed.
run_tests() {
  local log
  log=$(mktemp)
  say "Testing $1"
  "${@:2}" 2>&1 | tee "$log" || failed_tests+="Testing $1:"$'\n'$(failures_in "$log")$'\n'
  rm "$log"
}

# Prints each failed test with the start of its cause, or the last lines if the JVM has not named one.
failures_in() {
  { grep -a -A 24 ':: FAILED' "$1" || tail -n 20 "$1"; } | grep -av ':: STARTED\|:: SUCCESSFUL' | cut -c 1-300 | sed -n 1,60p
}

# The failures come last, where a shortened log still has them.
end_if_tests_failed() {
  [[ -z $failed_tests ]] || die "Some tests failed."$'\n'"$failed_tests"
}
