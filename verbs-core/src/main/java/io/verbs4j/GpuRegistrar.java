package io.verbs4j;

import io.verbs4j.Registration.Attempt;
import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeLibrary;
import io.verbs4j.internal.ffi.NativeResult;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Registers GPU memory in one way, and says what that way lacks if it fails. */
final class GpuRegistrar {

    private static final int MLX5DV_REG_DMABUF_ACCESS_DATA_DIRECT = 1;

    private static final int PATH_BYTES = 4096;

    private GpuRegistrar() {}

    static Registration register(
            ProtectionDomain domain,
            GpuMemory memory,
            GpuRegistration way,
            Set<DmaBufOption> options,
            Mapping mapping,
            long ioAddress,
            int flags) {
        Function<Registration.Call, Attempt> register = call -> Registration.attempt(mapping, ioAddress, flags, call);
        return switch (way) {
            case DMA_BUF ->
                options.contains(DmaBufOption.DATA_DIRECT)
                        ? forDataDirect(domain, memory, register)
                        : asDmaBuf(domain, memory, options.contains(DmaBufOption.PCIE_MAPPING), register);
            case PEER_MEMORY ->
                asPeerMemory(memory.gpu().driver, register.apply(Registration.byAddress(domain, mapping)));
            case ON_DEMAND -> Registration.ofHostMemory(domain, mapping, ioAddress, flags);
        };
    }

    private static Registration asDmaBuf(
            ProtectionDomain domain,
            GpuMemory memory,
            boolean throughPcie,
            Function<Registration.Call, Attempt> register) {
        GpuDriver.DmaBuf exported = memory.exportDmaBuf(throughPcie);
        Attempt attempt = register.apply((ioAddress, flags) -> NativeFunction.REG_DMABUF_MR.call(
                domain.handle, exported.offset(), memory.length(), ioAddress, exported.descriptor(), flags));
        NativeFunction.CLOSE.call(exported.descriptor());
        return check(
                attempt,
                switch (attempt.result().errno()) {
                    case Errno.ENOSYS, Errno.EOPNOTSUPP, Errno.EPROTONOSUPPORT ->
                        domain.device
                                + " cannot register a dma-buf, which takes Linux 5.12, rdma-core 34 and a NIC driver for it.";
                    case Errno.ENOMEM -> memory.gpu().driver.cureForFullWindow();
                    default -> "The NIC could not attach to the GPU's dma-buf: see the kernel log.";
                });
    }

    private static Registration forDataDirect(
            ProtectionDomain domain, GpuMemory memory, Function<Registration.Call, Attempt> register) {
        Failures.load(NativeLibrary.MLX5, "Data Direct needs libmlx5.so.1: install ibverbs-providers or libibverbs.");
        GpuDriver.DmaBuf exported = memory.exportDmaBuf(true);
        Attempt attempt = register.apply((ioAddress, flags) -> NativeFunction.MLX5_REG_DMABUF_MR.call(
                domain.handle,
                exported.offset(),
                memory.length(),
                ioAddress,
                exported.descriptor(),
                flags,
                MLX5DV_REG_DMABUF_ACCESS_DATA_DIRECT));
        NativeFunction.CLOSE.call(exported.descriptor());
        return check(
                attempt,
                attempt.result().errno() == Errno.ENOMEM
                        ? memory.gpu().driver.cureForFullWindow()
                        : domain.device + " has no Data Direct path to " + memory.gpu()
                                + ". That takes a ConnectX-8 or later with Data Direct turned on, Linux 6.12 and rdma-core 54.");
    }

    /** Another vendor's device, an old library and a card without the function all give nothing. */
    static Optional<Path> dataDirectFunctionOf(Device device) {
        try (Arena arena = Arena.ofConfined()) {
            Failures.load(NativeLibrary.MLX5, "");
            MemorySegment path = arena.allocate(PATH_BYTES);
            return NativeFunction.MLX5_DATA_DIRECT_PATH
                            .call(device.context, path.address(), PATH_BYTES - 1)
                            .failed()
                    ? Optional.empty()
                    : Optional.of(Path.of("/sys", path.getString(0)));
        } catch (LibraryUnavailableException noProvider) {
            return Optional.empty();
        }
    }

    private static Registration asPeerMemory(GpuDriver driver, Attempt attempt) {
        if (!attempt.result().failed()) {
            return attempt.registration();
        }
        return check(
                attempt,
                attempt.result().errno() == Errno.ENOMEM
                        ? driver.cureForFullWindow() + " "
                                + LockedMemory.ofThisProcess().advice()
                        : driver.cureForPeerMemory());
    }

    private static Registration check(Attempt attempt, String cure) {
        NativeResult result = attempt.result();
        if (result.failed()) {
            throw new GpuException(
                    result.function(), result.errno(), Failures.describe(result) + cure + attempt.cureForAddress());
        }
        return attempt.registration();
    }
}
