package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeLibrary;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.runtime.SystemFiles;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** libibverbs' list of devices, and the reasons why one may be missing from it. */
final class DeviceList implements AutoCloseable {
    private static final Map<String, String> PROVIDER_OF_DRIVER = Map.of(
            "mlx5_core",
            "mlx5",
            "mlx4_core",
            "mlx4",
            "bnxt_en",
            "bnxt_re",
            "ice",
            "irdma",
            "ionic",
            "ionic",
            "efa",
            "efa");

    private final long list;
    private final List<String> names = new ArrayList<>();

    DeviceList() {
        Failures.load(
                NativeLibrary.VERBS,
                "libibverbs.so.1 could not be loaded. Install libibverbs1 and ibverbs-providers (Debian, Ubuntu)"
                        + " or libibverbs (Red Hat).");
        allowDestroyingAfterReset();
        NativeResult result = NativeFunction.GET_DEVICE_LIST.call(0);
        // ENOSYS is a kernel without RDMA support, which has no devices.
        list = result.errno() == Errno.ENOSYS
                ? 0
                : Failures.check(result, "Check that /sys/class/infiniband_verbs is readable.");
        while (list != 0 && device(names.size()) != 0) {
            names.add(RawMemory.getString(
                    NativeFunction.GET_DEVICE_NAME.call(device(names.size())).value()));
        }
    }

    /** Without this variable, which it reads once, libibverbs keeps the memory of every object whose device has gone. */
    private static synchronized void allowDestroyingAfterReset() {
        try (Arena arena = Arena.ofConfined()) {
            int keepUsersValue = 0;
            NativeFunction.SETENV.call(
                    arena.allocateFrom("RDMAV_ALLOW_DISASSOC_DESTROY").address(),
                    arena.allocateFrom("1").address(),
                    keepUsersValue);
        }
    }

    List<String> names() {
        return List.copyOf(names);
    }

    /** Returns the {@code ibv_device} of that name, valid until this list is closed. */
    long find(String name) {
        int index = names.indexOf(name);
        if (index < 0) {
            throw absent(name);
        }
        return device(index);
    }

    NoSuchDeviceException absent(String name) {
        return new NoSuchDeviceException(explainAbsence(
                name,
                names,
                SystemFiles.names("/sys/class/infiniband"),
                SystemFiles.names("/dev/infiniband"),
                abiMismatch(Path.of("/sys"), name)));
    }

    /**
     * Returns why libibverbs passed a device over although its provider is loaded, or that it lacks EFA's, or an empty text. It loads every installed provider
     * when it meets a device that none has taken, and a provider takes only the versions of the kernel's interface that it knows.
     */
    static String abiMismatch(Path sys, String name) {
        Path nodes = sys.resolve("class/infiniband_verbs");
        for (String node : SystemFiles.names(nodes.toString())) {
            String device = SystemFiles.text(nodes.resolve(node + "/ibdev"));
            String driver = SystemFiles.text(sys.resolve("class/infiniband/" + device + "/device/uevent"))
                    .lines()
                    .filter(line -> line.startsWith("DRIVER="))
                    .map(line -> line.substring("DRIVER=".length()))
                    .findFirst()
                    .orElse("");
            String provider = PROVIDER_OF_DRIVER.get(driver);
            if (provider != null
                    && (name.isEmpty() || name.equals(device))
                    && SystemFiles.text(Path.of("/proc/self/maps")).contains("/lib" + provider)) {
                return "the installed " + provider + " provider does not take it. Its driver speaks ABI version "
                        + SystemFiles.text(nodes.resolve(node + "/abi_version"))
                        + ", and a provider of another make or age may not, as when a container has the distribution's provider and its host"
                        + " the vendor's driver. Install the provider that goes with the host's driver.";
            }
            if (driver.equals("efa") && (name.isEmpty() || name.equals(device))) {
                return "libibverbs has no provider for it. " + SrdAttributes.MISSING_LIBRARY;
            }
        }
        return "";
    }

    /** An empty name stands for any device. */
    static String explainAbsence(
            String name, List<String> usable, List<String> inSysfs, List<String> nodes, String mismatch) {
        if (name.isEmpty() ? !inSysfs.isEmpty() : inSysfs.contains(name)) {
            String seen = "The kernel has " + (name.isEmpty() ? String.join(", ", inSysfs) : name) + ", but ";
            long openable =
                    nodes.stream().filter(node -> node.startsWith("uverbs")).count();
            return openable <= usable.size()
                    ? seen + "its uverbs node is not in /dev/infiniband. On a host, run 'modprobe ib_uverbs'; give a"
                            + " container the node (Docker: --device /dev/infiniband; Kubernetes: an RDMA resource)."
                    : !mismatch.isEmpty()
                            ? seen + mismatch
                            : seen + "libibverbs has no provider for it. Install ibverbs-providers (Debian, Ubuntu) or"
                                    + " libibverbs (Red Hat).";
        }
        if (usable.isEmpty()) {
            return "This machine has no RDMA device. If it has an RDMA NIC, load its driver (such as mlx5_ib), and"
                    + " give a container or pod access to it.";
        }
        return "There is no RDMA device named '" + name + "'. Choose one of: "
                + String.join(", ", usable.stream().sorted().toList()) + ".";
    }

    private long device(int index) {
        return RawMemory.getLong(list + (long) index * Long.BYTES);
    }

    @Override
    public void close() {
        if (list != 0) {
            NativeFunction.FREE_DEVICE_LIST.call(list);
        }
    }
}
