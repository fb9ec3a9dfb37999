package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.Hip;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.function.Supplier;

/** AMD's GPUs, through ROCm's HIP runtime. A context is a GPU's ordinal, since HIP has only a current device for each thread. */
final class HipDriver implements GpuDriver {
    private static final String ACCESS =
            "A container needs /dev/kfd and /dev/dri, or the pod's amd.com/gpu resource, and a user needs the group render.";
    private static final long DEFAULT_STREAM = 0;

    @Override
    public int countGpus() {
        GpuCalls.load(
                Hip.GET_DEVICE_COUNT.symbol.library,
                "There is no ROCm here: libamdhip64.so could not be loaded. Install AMD's HIP runtime, or put its directory on LD_LIBRARY_PATH.");
        return (int) GpuCalls.number(count -> {
            int result = Hip.GET_DEVICE_COUNT.call(count);
            if (result != 0 && result != Hip.hipErrorNoDevice) {
                throw failure(Hip.GET_DEVICE_COUNT, result, "Check that rocminfo works here. " + ACCESS);
            }
        });
    }

    @Override
    public GpuException noSuchGpu(String message) {
        return new GpuException(Hip.SET_DEVICE.symbol.name, Errno.ENODEV, message);
    }

    @Override
    public String cureForNoGpu() {
        return "check HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES. " + ACCESS;
    }

    @Override
    public Description describe(int ordinal) {
        return new Description(
                GpuCalls.text(name -> check(Hip.DEVICE_GET_NAME, name, GpuCalls.TEXT_BYTES, ordinal)),
                GpuCalls.text(address -> check(Hip.DEVICE_GET_PCI_BUS_ID, address, GpuCalls.TEXT_BYTES, ordinal)),
                hasExport());
    }

    private static boolean hasExport() {
        try {
            return Hip.EXPORT_DMA_BUF
                    .library
                    .load()
                    .find(Hip.EXPORT_DMA_BUF.name)
                    .isPresent();
        } catch (IllegalArgumentException noLibrary) {
            return false;
        }
    }

    @Override
    public long retainContext(int ordinal) {
        return ordinal;
    }

    @Override
    public void releaseContext(int ordinal) {}

    /** Another library on this thread must find its own device current afterwards. */
    @Override
    public <T> T inContext(long context, Supplier<T> action) {
        long before = GpuCalls.number(ordinal -> check(Hip.GET_DEVICE, ordinal));
        check(Hip.SET_DEVICE, context);
        try {
            return action.get();
        } finally {
            Hip.SET_DEVICE.call(before);
        }
    }

    @Override
    public long allocate(Gpu gpu, long bytes, boolean managed) {
        Hip function = managed ? Hip.ALLOCATE_MANAGED : Hip.ALLOCATE;
        long start = GpuCalls.number(address -> {
            int result =
                    managed ? function.call(address, bytes, Hip.hipMemAttachGlobal) : function.call(address, bytes);
            if (result != 0) {
                throw failure(
                        function,
                        result,
                        result == Hip.hipErrorOutOfMemory
                                ? gpu + " has " + freeBytes() + " bytes free, and " + bytes
                                        + " are needed. Ask for less, or stop what amd-smi shows using it."
                                : "Check " + gpu + " with amd-smi.");
            }
        });
        try {
            check(Hip.SET, start, 0, bytes);
            // That call returns before the bytes are set, and would then wipe what the NIC has written.
            finishCopies();
        } catch (RuntimeException failure) {
            Hip.FREE.call(start);
            throw failure;
        }
        return start;
    }

    private static long freeBytes() {
        return GpuCalls.number(free -> GpuCalls.number(total -> Hip.MEMORY_GET_INFO.call(free, total)));
    }

    @Override
    public void free(long address) {
        check(Hip.FREE, address);
    }

    @Override
    public Origin originOf(long address) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answers = arena.allocate(ValueLayout.JAVA_LONG, 4);
            long at = answers.address();
            if (Hip.MEMORY_GET_RANGE.call(at, at + 8, address) != 0
                    || Hip.POINTER_GET_ATTRIBUTE.call(at + 16, Hip.HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address) != 0
                    || Hip.POINTER_GET_ATTRIBUTE.call(at + 24, Hip.HIP_POINTER_ATTRIBUTE_IS_MANAGED, address) != 0) {
                throw GpuDriver.unknownAddress(address);
            }
            long[] values = answers.toArray(ValueLayout.JAVA_LONG);
            return new Origin(values[0], values[1], (int) values[2], values[3] != 0);
        }
    }

    @Override
    public void adopt(long address) {}

    @Override
    public void copyToDevice(long device, long host, long bytes) {
        check(Hip.COPY, device, host, bytes, Hip.hipMemcpyHostToDevice);
    }

    @Override
    public void copyToHost(long host, long device, long bytes) {
        check(Hip.COPY, host, device, bytes, Hip.hipMemcpyDeviceToHost);
    }

    @Override
    public void finishCopies() {
        check(Hip.STREAM_SYNCHRONIZE, DEFAULT_STREAM);
    }

    /** The dma-buf has the whole block that the memory was cut from, so its offset may be large. */
    @Override
    public DmaBuf exportDmaBuf(Gpu gpu, long address, long length, boolean throughPcie) {
        String function = Hip.EXPORT_DMA_BUF.name;
        if (throughPcie || !gpu.exportsDmaBuf()) {
            throw new GpuException(
                    function,
                    Errno.EOPNOTSUPP,
                    throughPcie
                            ? gpu
                                    + " has neither a PCIe mapping nor Data Direct, which are NVIDIA's. Register it without that option."
                            : "The ROCm of " + gpu + " cannot export a dma-buf. That takes ROCm 5.6 or later.");
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment descriptor = arena.allocate(ValueLayout.JAVA_INT);
            MemorySegment offset = arena.allocate(ValueLayout.JAVA_LONG);
            int status = (int) Hip.EXPORT_DMA_BUF
                    .call(address, length, descriptor.address(), offset.address())
                    .value();
            if (status != 0) {
                throw new GpuException(
                        function,
                        0,
                        function + " failed with status 0x" + Integer.toHexString(status)
                                + ". It takes an amdgpu driver of ROCm 5.6 or Linux 6.4, and a kernel with CONFIG_DMABUF_MOVE_NOTIFY and CONFIG_PCI_P2PDMA.");
            }
            return new DmaBuf(descriptor.get(ValueLayout.JAVA_INT, 0), offset.get(ValueLayout.JAVA_LONG, 0));
        }
    }

    @Override
    public String cureForFullWindow() {
        return "The NIC may not see all of the GPU's memory: turn on large BARs in the firmware, or register less.";
    }

    @Override
    public String cureForPeerMemory() {
        return "amdgpu offers peer memory only to an RDMA stack that has it, such as the NIC vendor's, and which was loaded first. Install that, and reload amdgpu.";
    }

    private static void check(Hip function, long... arguments) {
        int result = function.call(arguments);
        if (result != 0) {
            throw failure(function, result, "Check the GPU with amd-smi, and the kernel log for amdgpu's errors.");
        }
    }

    private static GpuException failure(Hip function, int result, String cure) {
        return new GpuException(
                function.symbol.name, 0, function.symbol.name + " failed: " + nameOf(result) + ". " + cure);
    }

    private static String nameOf(int result) {
        if (result < 0) {
            return "this ROCm is too old to have it";
        }
        NativeResult name = Hip.GET_ERROR_NAME.call(result);
        return (name.failed() ? "error" : RawMemory.getString(name.value())) + " (" + result + ")";
    }
}
