# shellcheck shell=bash disable=SC2154 # common.sh sets the variables
# Provides what the Soft-RoCE guest boots from: QEMU, Debian's kernel and an initramfs. Source after common.sh.

qemu_major() { qemu-system-x86_64 --version 2>/dev/null | grep -oE '[0-9]+' | head -n 1; }

install_qemu_from_backports() {
  local scratch status=0
  scratch=$(mktemp -d)
  scratch_apt "$scratch" bookworm bookworm-backports || return 1
  say "Installing QEMU from bookworm-backports, since Debian 12's own can give the guest only one thread"
  quietly as_root apt-get "${apt_options[@]}" update &&
    apt_install "${apt_options[@]}" --no-remove -t bookworm-backports qemu-system-x86 || status=$?
  as_root rm -rf "$scratch"
  return "$status"
}

need_qemu() {
  local major
  major=$(qemu_major) || true
  ((${major:-0} >= 10)) && return
  if grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; then
    install_qemu_from_backports || say "bookworm-backports is not to be had; the guest will be slower."
  fi
  have qemu-system-x86_64 || need_packages qemu-system-x86
}

# Prints the package that holds the guest's kernel: 6.12 where Debian 12 offers it, else the distribution's default.
kernel_package() {
  local meta
  for meta in ${VERBS4J_GUEST_KERNEL:-linux-image-6.12-amd64 linux-image-amd64}; do
    apt-cache depends "$meta" 2>/dev/null | awk '/Depends: linux-image/ && !found++ {print $2} END {exit !found}' && return
  done
  return 1
}

# Unpacks the kernel into $1/root; nothing is installed on the host.
unpack_kernel() {
  local package
  apt_refresh
  package=$(kernel_package) ||
    die "apt offers no Debian kernel for the guest. Name a kernel metapackage with rdma_rxe and 9p in" \
      "VERBS4J_GUEST_KERNEL, or load rdma_rxe on this host."
  say "Unpacking $package into $1"
  (cd "$1" && quietly apt-get download "$package" && dpkg -x ./*.deb root && rm ./*.deb) ||
    die "Could not download $package."
  [[ -d $1/root/lib/modules ]] || ln -s usr/lib "$1/root/lib"
  depmod -b "$1/root" "$(ls "$1/root/lib/modules")"
}

# Packs busybox, the modules that reach the host's files, and guest-init into $1/initramfs.cpio.
build_initramfs() {
  local tree=$1/initramfs module order=10
  mkdir -p "$tree"/{bin,modules,host,changes,new}
  cp "$(command -v busybox)" "$tree/bin/"
  install -m 755 "$root/scripts/lib/guest-init" "$tree/init"
  while read -r module; do
    if [[ $module == *.xz ]]; then xz -dc "$module"; else cat "$module"; fi >"$tree/modules/$((order++)).ko"
  done < <(modprobe -d "$1/root" -S "$(ls "$1/root/lib/modules")" -a --show-depends virtio_pci 9pnet_virtio 9p overlay |
    awk '$1 == "insmod" && !seen[$2]++ {print $2}')
  (cd "$tree" && find . | cpio --quiet -o -H newc) >"$1/initramfs.partial"
  rm -rf "$tree" && mv "$1/initramfs.partial" "$1/initramfs.cpio"
}

# Makes the guest bootable from the directory $1.
need_guest() {
  [[ $(uname -m) == x86_64 ]] || die "The Soft-RoCE guest needs an x86-64 host. Load rdma_rxe on this one instead."
  have apt-get || die "The Soft-RoCE guest takes its kernel from apt, which is missing. Install this host's" \
    "rdma_rxe module instead (often in kernel-modules-extra)."
  need_packages busybox-static cpio kmod xz-utils iproute2 procps
  need_qemu
  if [[ ! -f $1/initramfs.cpio ]]; then
    rm -rf "$1" && mkdir -p "$1"
    unpack_kernel "$1"
    build_initramfs "$1"
  elif [[ $root/scripts/lib/guest-init -nt $1/initramfs.cpio ]]; then
    build_initramfs "$1"
  fi
}
