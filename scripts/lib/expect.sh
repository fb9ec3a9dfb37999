# shellcheck shell=bash
# For scripts that check what a command says.

# expect STATUS PATTERN COMMAND...: shows the command's output, which must match, as must its exit status.
expect() {
  local status=0 output
  output=$("${@:3}" 2>&1) || status=$?
  printf '%s\n' "$output"
  ((status == $1)) || die "It exited with $status, not $1."
  grep -Eq -- "$2" <<<"$output" || die "It did not say: $2"
}
