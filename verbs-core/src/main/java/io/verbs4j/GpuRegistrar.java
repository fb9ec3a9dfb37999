package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeLibrary;
import io.verbs4j.internal.ffi.NativeResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/** Registers GPU memory in one way, and says what that way lacks if it fails. */
final class GpuRegistrar {
    private static final String BAR =
            "The GPU's BAR1 window may be full: compare with 'nvidia-smi -q -d MEMORY', and register less.";

    private static final int MLX5DV_REG_DMABUF_ACCESS_DATA_DIRECT = 1;

    private GpuRegistrar() {}

    /** Returns an {@code ibv_mr}. */
    static long register(
            ProtectionDomain domain,
            GpuMemory memory,
            GpuRegistration way,
            Set<DmaBufOption> options,
            Mapping mapping,
            long ioAddress,
            int flags) {
        return switch (way) {
            case DMA_BUF ->
                options.contains(DmaBufOption.DATA_DIRECT)
                        ? forDataDirect(domain, memory, flags)
                        : asDmaBuf(domain, memory, options.contains(DmaBufOption.PCIE_MAPPING), ioAddress, flags);
            case PEER_MEMORY -> asPeerMemory(domain, mapping, ioAddress, flags);
            case ON_DEMAND -> Registration.ofHostMemory(domain, mapping, ioAddress, flags);
        };
    }

    private static long asDmaBuf(
            ProtectionDomain domain, GpuMemory memory, boolean throughPcie, long ioAddress, int flags) {
        int descriptor = memory.exportDmaBuf(throughPcie);
        NativeResult result = NativeFunction.REG_DMABUF_MR.call(
                domain.handle, memory.offsetInDmaBuf(), memory.length(), ioAddress, descriptor, flags);
        NativeFunction.CLOSE.call(descriptor);
        return check(
                result,
                switch (result.errno()) {
                    case Errno.ENOSYS, Errno.EOPNOTSUPP, Errno.EPROTONOSUPPORT ->
                        domain.device
                                + " cannot register a dma-buf, which takes Linux 5.12, rdma-core 34 and a NIC driver for it.";
                    case Errno.ENOMEM -> BAR;
                    default -> "The NIC could not attach to the GPU's dma-buf: see the kernel log.";
                });
    }

    private static long forDataDirect(ProtectionDomain domain, GpuMemory memory, int flags) {
        Failures.load(NativeLibrary.MLX5, "Data Direct needs libmlx5.so.1: install ibverbs-providers or libibverbs.");
        int descriptor = memory.exportDmaBuf(true);
        NativeResult result = NativeFunction.MLX5_REG_DMABUF_MR.call(
                domain.handle,
                memory.offsetInDmaBuf(),
                memory.length(),
                memory.address,
                descriptor,
                flags,
                MLX5DV_REG_DMABUF_ACCESS_DATA_DIRECT);
        NativeFunction.CLOSE.call(descriptor);
        return check(
                result,
                result.errno() == Errno.ENOMEM
                        ? BAR
                        : domain.device + " has no Data Direct path to " + memory.gpu()
                                + ". That takes a ConnectX-8 or later with Data Direct turned on, Linux 6.12 and rdma-core 54.");
    }

    private static long asPeerMemory(ProtectionDomain domain, Mapping mapping, long ioAddress, int flags) {
        NativeResult result = Registration.call(domain, mapping, ioAddress, flags);
        if (!result.failed()) {
            return result.value();
        }
        boolean loaded =
                Files.exists(Path.of("/sys/module/nvidia_peermem")) || Files.exists(Path.of("/sys/module/nv_peer_mem"));
        return check(result, explainPeerMemory(result.errno(), loaded));
    }

    static String explainPeerMemory(int errno, boolean moduleLoaded) {
        if (errno == Errno.ENOMEM) {
            return BAR + " " + LockedMemory.ofThisProcess().advice();
        }
        return moduleLoaded
                ? "nvidia_peermem is loaded but did not take the memory. " + BAR
                        + " Or the module was built before the RDMA drivers: reinstall NVIDIA's driver."
                : "No peer-memory module is loaded: run 'modprobe nvidia_peermem' on the host, or enable RDMA in the GPU Operator's driver.";
    }

    private static long check(NativeResult result, String cure) {
        if (result.failed()) {
            throw new GpuException(result.function(), result.errno(), Failures.describe(result) + cure);
        }
        return result.value();
    }
}
