# shellcheck shell=bash
# What every script starts from: locations, messages, and installing what is missing.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${VERBS4J_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/verbs4j}
pinned_rdma_core=65
# The commits of all releases, whose APIs today's code must keep.
# shellcheck disable=SC2034 # scripts/test reads it
releases=(dc8ce8c 1fe7d2a)
export root cache PATH=$PATH:/usr/sbin:/sbin
# A test must neither read nor change what this machine's own monitor remembers.
export VERBS4J_STATE_DIR=${VERBS4J_STATE_DIR:-/nonexistent}

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "$(basename "$0")" "$*" >&2
  exit 1
}

# Prints the script's opening comment and exits with the given status.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit "$1"
}

have() { command -v "$1" >/dev/null; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    die "This step needs root, and sudo is missing. Run as root: $*"
  fi
}

# Runs a command silently, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { printf '%s\n' "$output" >&2; return 1; }
}

apt_refresh() {
  [[ -n ${apt_refreshed:-} ]] && return
  # One unreachable third-party source should not stop us; a package that is really missing fails later.
  quietly as_root apt-get update || say "apt-get update reported errors; going on."
  apt_refreshed=yes
}

apt_install() { quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"; }

# scratch_apt DIRECTORY SUITE...: sets $apt_options so that apt uses those suites of this machine's Debian mirror, through
# a source list and an index in that directory.
scratch_apt() {
  local mirror suite
  apt_refresh
  # shellcheck disable=SC2016 # apt expands these
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  [[ -n $mirror ]] || return 1
  chmod 755 "$1" && mkdir -p "$1"/{lists/partial,none}
  for suite in "${@:2}"; do
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done >"$1/sources.list"
  # shellcheck disable=SC2034 # the caller uses it
  apt_options=(-o "Dir::Etc::SourceList=$1/sources.list" -o "Dir::Etc::SourceParts=$1/none"
    -o "Dir::State::Lists=$1/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
}

# The Red Hat family's names for Debian's packages, where they differ.
rpm_name() {
  case $1 in
    ibverbs-providers | libibverbs1) echo libibverbs ;;
    libibverbs-dev | librdmacm-dev) echo rdma-core-devel ;;
    ibverbs-utils) echo libibverbs-utils ;;
    rdmacm-utils) echo librdmacm-utils ;;
    libc6-dev) echo glibc-devel ;;
    iproute2) echo iproute ;;
    rpm) echo rpm-build ;;
    shellcheck) echo ShellCheck ;;
    *) echo "$1" ;;
  esac
}

# Installs those of the named Debian packages, or their equivalents, that are missing.
need_packages() {
  local package missing=()
  if have apt-get; then
    for package; do
      [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing with apt: ${missing[*]}"
    apt_refresh
    apt_install "${missing[@]}" || die "apt could not install: ${missing[*]}"
  elif have dnf; then
    for package; do
      rpm -q --whatprovides "$(rpm_name "$package")" &>/dev/null || missing+=("$(rpm_name "$package")")
    done
    ((${#missing[@]})) || return 0
    say "Installing with dnf: ${missing[*]}"
    quietly as_root dnf install -y "${missing[@]}" || die "dnf could not install: ${missing[*]}"
  else
    say "Neither apt nor dnf is here. Assuming that you have the equivalents of Debian's: $*"
  fi
}

# Installs what the mlx5 rig is built with and runs over.
need_rig() { need_packages gcc make libc6-dev libibverbs-dev librdmacm-dev ibverbs-providers; }

# Sets $isolated to the command that runs another in a network namespace of its own.
choose_isolation() {
  isolated=(unshare --net)
  ((EUID == 0)) || isolated+=(--map-root-user)
  "${isolated[@]}" true || die "Cannot make a network namespace. Run this as root, or in a privileged container."
}

# Prints the directory of a conda-forge package, such as openjdk=22, fetching it on first use.
conda_package() {
  local prefix=$cache/conda/${1/=/-}
  if [[ ! -f $prefix/.complete ]]; then
    have micromamba || return 1
    say "Fetching $1 from conda-forge into $prefix"
    rm -rf "$prefix"
    quietly micromamba create -y -p "$prefix" -c conda-forge "$1" || return 1
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}

# Prints the include directory of the rdma-core that the bindings are generated from.
pinned_headers() {
  local prefix
  prefix=$(conda_package "rdma-core=$pinned_rdma_core") && echo "$prefix/include"
}

# Prints the directory of NVIDIA's cuda.h, which only tests read.
cuda_headers() {
  local prefix
  prefix=$(conda_package cuda-cudart-dev_linux-64=12.9) && echo "$prefix/targets/x86_64-linux/include"
}

# Prints the include directory of Debian 13's HIP and HSA. Debian 12's cannot export a dma-buf.
hip_headers() {
  unpack_trixie "$cache/hip-trixie" libamdhip64-dev libhsa-runtime-dev && echo "$cache/hip-trixie/usr/include"
}

# unpack_trixie DIRECTORY PACKAGE...: unpacks these packages of Debian 13 there, unless that has been done.
unpack_trixie() {
  local scratch package
  [[ ! -f $1/.complete ]] || return 0
  have apt-get || return 1
  say "Unpacking $2 of Debian 13 into $1"
  need_packages debian-archive-keyring
  scratch=$(mktemp -d)
  scratch_apt "$scratch" trixie && quietly as_root apt-get "${apt_options[@]}" update &&
    (cd "$scratch" && quietly apt-get "${apt_options[@]}" download "${@:2}") || return 1
  rm -rf "$1" && mkdir -p "$1"
  for package in "$scratch"/*.deb; do dpkg -x "$package" "$1" || return 1; done
  as_root rm -rf "$scratch"
  touch "$1/.complete"
}

# Prints the first RDMA device that has an active port and a node that we may open.
active_device() {
  local node name
  for node in /sys/class/infiniband_verbs/uverbs*; do
    [[ -w /dev/infiniband/${node##*/} ]] || continue
    name=$(<"$node/ibdev")
    if grep -qs ': ACTIVE' "/sys/class/infiniband/$name"/ports/*/state; then
      echo "$name"
      return
    fi
  done
  return 1
}

# Our launchers have perftest's names, and would be compared with themselves.
require_c_perftest() {
  local found
  found=$(command -v ib_write_bw || true)
  [[ $(readlink -f "$found") != */verbs4j ]] || die "$found is verbs4j's launcher, not C perftest. Take its directory off PATH."
}

# Says whether anything listens on a TCP port.
is_listening() { grep -qsE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$1") [0-9A-F:]+ 0A " /proc/net/tcp /proc/net/tcp6; }
