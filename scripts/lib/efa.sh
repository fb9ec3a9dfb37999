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
  local system=$cache/perftest-trixie scratch package program libraries
  if [[ ! -f $system/.complete ]]; then
    have apt-get || die "The EFA rig needs apt, to fetch Debian 13's perftest."
    say "Unpacking Debian 13's perftest into $system"
    need_packages debian-archive-keyring
    scratch=$(mktemp -d)
    scratch_apt "$scratch" trixie || die "This machine has no Debian mirror."
    quietly as_root apt-get "${apt_options[@]}" update || die "The mirror does not offer Debian 13."
    (cd "$scratch" && quietly apt-get "${apt_options[@]}" download perftest libc6 libpci3 libudev1 libcap2 zlib1g) ||
      die "Could not download Debian 13's perftest."
    rm -rf "$system" && mkdir -p "$system/bin"
    for package in "$scratch"/*.deb; do dpkg -x "$package" "$system"; done
    as_root rm -rf "$scratch"
    libraries=$system/usr/lib/$(uname -m)-linux-gnu
    for program in "$system"/usr/bin/ib_*; do
      printf '#!/usr/bin/env bash\nexec %q --library-path %q %q "$@"\n' \
        "$(echo "$libraries"/ld-linux-*)" "$libraries:$(efa_libraries)" "$program" >"$system/bin/${program##*/}"
    done
    chmod +x "$system"/bin/*
    touch "$system/.complete"
  fi
  echo "$system/bin"
}
