package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbs4j.internal.ffi.Cuda;
import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.RawMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;

/** NVIDIA's GPUs, through CUDA's driver. */
final class CudaDriver implements GpuDriver {
    private static final String NO_DRIVER = "Install NVIDIA's driver on the host; a container also needs a GPU, through"
            + " 'docker run --gpus' or the pod's nvidia.com/gpu resource.";

    private static final String FULL_WINDOW =
            "The GPU's BAR1 window may be full: compare with 'nvidia-smi -q -d MEMORY', and register less.";

    /** The stream that {@code cuMemcpyHtoD} uses. */
    private static final long DEFAULT_STREAM = 0;

    @Override
    public int countGpus() {
        GpuCalls.load(
                Cuda.INIT.symbol.library,
                "There is no NVIDIA driver here: libcuda.so.1 could not be loaded. " + NO_DRIVER);
        int result = Cuda.INIT.call(0);
        if (result != 0 && result != Cuda.CUDA_ERROR_NO_DEVICE) {
            throw failure(
                    Cuda.INIT,
                    result,
                    switch (result) {
                        case Cuda.CUDA_ERROR_STUB_LIBRARY ->
                            "This libcuda.so.1 is the toolkit's stub: take its directory off LD_LIBRARY_PATH.";
                        case Cuda.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH ->
                            "libcuda.so.1 and the kernel module differ in version: use the host's library, or reboot after an upgrade.";
                        case Cuda.CUDA_ERROR_SYSTEM_NOT_READY -> "On a host with NVSwitch, start nvidia-fabricmanager.";
                        default -> "Check that nvidia-smi works here. " + NO_DRIVER;
                    });
        }
        return result == 0 ? (int) GpuCalls.number(count -> check(Cuda.DEVICE_GET_COUNT, count)) : 0;
    }

    @Override
    public GpuException noSuchGpu(String message) {
        return new GpuException(Cuda.DEVICE_GET.symbol.name, Errno.ENODEV, message);
    }

    @Override
    public String cureForNoGpu() {
        return "check CUDA_VISIBLE_DEVICES, and that the container was given one.";
    }

    private static int handleOf(int ordinal) {
        return (int) GpuCalls.number(handle -> check(Cuda.DEVICE_GET, handle, ordinal));
    }

    @Override
    public Description describe(int ordinal) {
        int handle = handleOf(ordinal);
        return new Description(
                GpuCalls.text(name -> check(Cuda.DEVICE_GET_NAME, name, GpuCalls.TEXT_BYTES, handle)),
                GpuCalls.text(address -> check(Cuda.DEVICE_GET_PCI_BUS_ID, address, GpuCalls.TEXT_BYTES, handle)),
                exportsDmaBuf(handle));
    }

    private static boolean exportsDmaBuf(int handle) {
        try (Arena arena = Arena.ofConfined()) {
            // Drivers from before dma-buf refuse the question.
            MemorySegment answer = arena.allocate(JAVA_INT);
            int result = Cuda.DEVICE_GET_ATTRIBUTE.call(
                    answer.address(), Cuda.CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, handle);
            return result == 0 && answer.get(JAVA_INT, 0) != 0;
        }
    }

    /** The primary context is the one that CUDA's runtime uses, so other libraries' kernels can reach the memory. */
    @Override
    public long retainContext(int ordinal) {
        return GpuCalls.number(context -> check(Cuda.PRIMARY_CONTEXT_RETAIN, context, handleOf(ordinal)));
    }

    @Override
    public void releaseContext(int ordinal) {
        Cuda.PRIMARY_CONTEXT_RELEASE.call(GpuCalls.number(handle -> Cuda.DEVICE_GET.call(handle, ordinal)));
    }

    @Override
    public <T> T inContext(long context, Supplier<T> action) {
        check(Cuda.CONTEXT_PUSH, context);
        try {
            return action.get();
        } finally {
            GpuCalls.number(Cuda.CONTEXT_POP::call);
        }
    }

    @Override
    public long allocate(Gpu gpu, long bytes, boolean managed) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answers = arena.allocate(JAVA_LONG, 2);
            Cuda function = managed ? Cuda.MEMORY_ALLOCATE_MANAGED : Cuda.MEMORY_ALLOCATE;
            int result = managed
                    ? function.call(answers.address(), bytes, Cuda.CU_MEM_ATTACH_GLOBAL)
                    : function.call(answers.address(), bytes);
            if (result == Cuda.CUDA_ERROR_OUT_OF_MEMORY) {
                Cuda.MEMORY_GET_INFO.call(answers.address(), answers.address() + Long.BYTES);
                throw failure(
                        function,
                        result,
                        gpu + " has " + answers.get(JAVA_LONG, 0) + " bytes free, and " + bytes
                                + " are needed. Ask for less, or stop what nvidia-smi shows using it.");
            } else if (result != 0) {
                throw failure(function, result, "Check " + gpu + " with nvidia-smi.");
            }
            long start = answers.get(JAVA_LONG, 0);
            try {
                if (!managed) {
                    // GPUDirect's rule: a copy must be over when its call returns, since the NIC cannot wait for it.
                    long on = arena.allocateFrom(JAVA_INT, 1).address();
                    check(Cuda.POINTER_SET_ATTRIBUTE, on, Cuda.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, start);
                }
                check(Cuda.MEMORY_SET, start, 0, bytes);
                check(Cuda.CONTEXT_SYNCHRONIZE);
            } catch (RuntimeException failure) {
                Cuda.MEMORY_FREE.call(start);
                throw failure;
            }
            return start;
        }
    }

    @Override
    public void free(long address) {
        check(Cuda.MEMORY_FREE, address);
    }

    @Override
    public Origin originOf(long address) {
        return new Origin(
                attribute(Cuda.CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, address),
                attribute(Cuda.CU_POINTER_ATTRIBUTE_RANGE_SIZE, address),
                (int) attribute(Cuda.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address),
                attribute(Cuda.CU_POINTER_ATTRIBUTE_IS_MANAGED, address) != 0);
    }

    private static long attribute(int attribute, long address) {
        return GpuCalls.number(answer -> {
            if (Cuda.POINTER_GET_ATTRIBUTE.call(answer, attribute, address) != 0) {
                throw GpuDriver.unknownAddress(address);
            }
        });
    }

    /** Memory from cuMemMap refuses this setting, and can be registered all the same. */
    @Override
    public void adopt(long address) {
        try (Arena arena = Arena.ofConfined()) {
            Cuda.POINTER_SET_ATTRIBUTE.call(
                    arena.allocateFrom(JAVA_INT, 1).address(), Cuda.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address);
        }
    }

    @Override
    public void copyToDevice(long device, long host, long bytes) {
        check(Cuda.COPY_TO_DEVICE, device, host, bytes);
    }

    @Override
    public void copyToHost(long host, long device, long bytes) {
        check(Cuda.COPY_TO_HOST, host, device, bytes);
    }

    /**
     * A copy from pageable memory may return once the driver has staged it. SYNC_MEMOPS forbids that, but managed memory and memory from cuMemMap
     * do not have the setting.
     */
    @Override
    public void finishCopies() {
        check(Cuda.STREAM_SYNCHRONIZE, DEFAULT_STREAM);
    }

    /** The dma-buf has whole pages of the host. */
    @Override
    public DmaBuf exportDmaBuf(Gpu gpu, long address, long length, boolean throughPcie) {
        if (!gpu.exportsDmaBuf()) {
            throw new GpuException(
                    Cuda.GET_HANDLE_FOR_RANGE.symbol.name,
                    Errno.EOPNOTSUPP,
                    "The driver of " + gpu
                            + " cannot export a dma-buf. That takes a data-centre GPU, NVIDIA's open kernel modules of 515 or later, and Linux 5.12.");
        }
        long offset = address % Mapping.PAGE;
        long descriptor = GpuCalls.number(answer -> {
            int result = Cuda.GET_HANDLE_FOR_RANGE.call(
                    answer,
                    address - offset,
                    Math.ceilDiv(offset + length, Mapping.PAGE) * Mapping.PAGE,
                    Cuda.CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD,
                    throughPcie ? Cuda.CU_MEM_RANGE_FLAG_DMA_BUF_MAPPING_TYPE_PCIE : 0);
            if (result != 0) {
                throw failure(
                        Cuda.GET_HANDLE_FOR_RANGE,
                        result,
                        throughPcie
                                ? "A PCIe mapping takes a driver for CUDA 12.8 or later, and a GPU that offers one, such as a Grace system's."
                                : "The driver would not export a dma-buf: see the kernel log.");
            }
        });
        return new DmaBuf((int) descriptor, offset);
    }

    @Override
    public String cureForFullWindow() {
        return FULL_WINDOW;
    }

    @Override
    public String cureForPeerMemory() {
        return cureForPeerMemory(Files.exists(Path.of("/sys/module/nvidia_peermem"))
                || Files.exists(Path.of("/sys/module/nv_peer_mem")));
    }

    static String cureForPeerMemory(boolean moduleLoaded) {
        return moduleLoaded
                ? "nvidia_peermem is loaded but did not take the memory. " + FULL_WINDOW
                        + " Or the module was built before the RDMA drivers: reinstall NVIDIA's driver."
                : "No peer-memory module is loaded: run 'modprobe nvidia_peermem' on the host, or enable RDMA in the GPU Operator's driver.";
    }

    private static void check(Cuda function, long... arguments) {
        int result = function.call(arguments);
        if (result != 0) {
            throw failure(function, result, "Check the GPU with nvidia-smi, and the kernel log for Xid errors.");
        }
    }

    private static GpuException failure(Cuda function, int result, String cure) {
        return new GpuException(
                function.symbol.name, 0, function.symbol.name + " failed: " + nameOf(result) + ". " + cure);
    }

    private static String nameOf(int result) {
        if (result < 0) {
            return "this driver is too old to have it";
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = arena.allocate(JAVA_LONG);
            boolean known = Cuda.GET_ERROR_NAME.call(result, name.address()) == 0;
            return (known ? RawMemory.getString(name.get(JAVA_LONG, 0)) : "error") + " (" + result + ")";
        }
    }
}
