# shellcheck shell=bash disable=SC2154 # common.sh sets the variables
# What the EFA rig runs over. Debian 12's rdma-core and perftest cannot write on EFA. Source after common.sh.

# Prints the library directory of the pinned rdma-core.
efa_libraries() {
  local prefix
  prefix=$(conda_package "rdma-core=$pinned_rdma_core") || die "The EFA rig needs rdma-core $pinned_rdma_core. Install micromamba, which fetches it."
  echo "$prefix/lib"
}

# Prints a directory with Debian 13's perftest. Each program there runs over that release's C library and the pinned rdma-core.
efa_perftest() {
  local system=$cache/perftest-trixie program libraries
  unpack_trixie "$system" perftest libc6 libpci3 libudev1 libcap2 zlib1g || die "The EFA rig needs apt and a mirror with Debian 13, for its perftest."
  if [[ ! -x $system/bin/ib_write_lat ]]; then
    mkdir -p "$system/bin"
    libraries=$system/usr/lib/$(uname -m)-linux-gnu
    for program in "$system"/usr/bin/ib_*; do
      printf '#!/usr/bin/env bash\nexec %q --library-path %q %q "$@"\n' \
        "$(echo "$libraries"/ld-linux-*)" "$libraries:$(efa_libraries)" "$program" >"$system/bin/${program##*/}"
    done
    chmod +x "$system"/bin/*
  fi
  # This machine's own does not run over that rdma-core.
  ln -sf "$(efa_libraries)/../bin/ibv_devinfo" "$system/bin/"
  echo "$system/bin"
}
