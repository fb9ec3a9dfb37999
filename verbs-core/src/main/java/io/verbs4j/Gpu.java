package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.verbs4j.internal.ffi.Cuda;
import io.verbs4j.internal.ffi.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * An NVIDIA GPU. The driver, {@code libcuda.so.1}, is loaded by the first call here, and no toolkit is needed.
 * Immutable.
 *
 * {@snippet :
 * try (GpuMemory memory = Gpu.at(0).allocate(1 << 20);
 *         MemoryRegion region = domain.register(memory, Access.REMOTE_WRITE)) {
 *     share(region.remoteView());
 * }
 * }
 */
public final class Gpu {
    private static final int TEXT_BYTES = 256;
    private static final Pattern PCI_ADDRESS =
            Pattern.compile("(?:(\\p{XDigit}{1,8}):)?(\\p{XDigit}{1,2}):(\\p{XDigit}{1,2})(?:\\.([0-7]))?");

    final int handle;

    private final int index;
    private final String name;
    private final String pciAddress;
    private final boolean exportsDmaBuf;

    private Gpu(int index) {
        this.index = index;
        handle = (int) CudaDriver.ask(Cuda.DEVICE_GET, index);
        name = text(Cuda.DEVICE_GET_NAME);
        pciAddress = canonical(text(Cuda.DEVICE_GET_PCI_BUS_ID));
        try (Arena arena = Arena.ofConfined()) {
            // Drivers from before dma-buf refuse the question.
            MemorySegment answer = arena.allocate(JAVA_INT);
            int result = Cuda.DEVICE_GET_ATTRIBUTE.call(
                    answer.address(), Cuda.CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, handle);
            exportsDmaBuf = result == 0 && answer.get(JAVA_INT, 0) != 0;
        }
    }

    private String text(Cuda function) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocate(TEXT_BYTES + 1);
            CudaDriver.check(function, text.address(), TEXT_BYTES, handle);
            return text.getString(0);
        }
    }

    /**
     * {@return the GPUs that this process may use, in CUDA's order; empty if there is none}
     *
     * @throws GpuException if there is no working driver
     */
    public static List<Gpu> list() {
        int count = CudaDriver.start() ? (int) CudaDriver.ask(Cuda.DEVICE_GET_COUNT) : 0;
        return IntStream.range(0, count).mapToObj(Gpu::new).toList();
    }

    /**
     * Finds a GPU by CUDA's number for it, which may differ from nvidia-smi's.
     *
     * @param index from 0
     * @return the GPU
     * @throws GpuException if there is no such GPU, or no working driver
     */
    public static Gpu at(int index) {
        return find(gpu -> gpu.index == index, Integer.toString(index));
    }

    /**
     * Finds a GPU by its place on the PCI bus.
     *
     * @param address as lspci or nvidia-smi prints it, such as {@code 3b:00.0} or {@code 00000000:3B:00.0}
     * @return the GPU
     * @throws GpuException if there is no such GPU, or no working driver
     */
    public static Gpu atPciAddress(String address) {
        String wanted = canonical(address);
        return find(gpu -> gpu.pciAddress.equals(wanted), "at " + wanted);
    }

    private static Gpu find(Predicate<Gpu> wanted, String description) {
        List<Gpu> all = list();
        return all.stream()
                .filter(wanted)
                .findFirst()
                .orElseThrow(() -> new GpuException(
                        Cuda.DEVICE_GET.symbol.name,
                        Errno.ENODEV,
                        "There is no GPU " + description + ". "
                                + (all.isEmpty()
                                        ? "The driver shows none to this process: check CUDA_VISIBLE_DEVICES, and that the container was given one."
                                        : "Choose one of: "
                                                + all.stream()
                                                        .map(Gpu::toString)
                                                        .collect(Collectors.joining("; ")) + ".")));
    }

    private static String canonical(String address) {
        Matcher parts = PCI_ADDRESS.matcher(address);
        if (!parts.matches()) {
            throw new IllegalArgumentException("'" + address + "' is not a PCI address. Write it like 0000:3b:00.0.");
        }
        ToIntFunction<Integer> part =
                group -> parts.group(group) == null ? 0 : HexFormat.fromHexDigits(parts.group(group));
        return String.format(
                Locale.ROOT,
                "%04x:%02x:%02x.%x",
                part.applyAsInt(1),
                part.applyAsInt(2),
                part.applyAsInt(3),
                part.applyAsInt(4));
    }

    /** {@return CUDA's number for it} */
    public int index() {
        return index;
    }

    /** {@return its model} */
    public String name() {
        return name;
    }

    /** {@return its PCI address as sysfs has it, such as {@code 0000:3b:00.0}} */
    public String pciAddress() {
        return pciAddress;
    }

    /** {@return whether its driver can export memory as a dma-buf, which takes NVIDIA's open kernel modules} */
    public boolean exportsDmaBuf() {
        return exportsDmaBuf;
    }

    /**
     * Allocates zeroed device memory, in whole pages of 64 KiB as registration needs.
     *
     * @param length the size in bytes, at least 1
     * @return the memory, which the caller closes
     * @throws GpuException if too little is free
     */
    public GpuMemory allocate(long length) {
        return GpuMemory.allocate(this, length, false);
    }

    /**
     * Allocates zeroed managed memory, which moves between the GPU and the host, and so can only be registered {@link
     * GpuRegistration#ON_DEMAND on demand}.
     *
     * @param length the size in bytes, at least 1
     * @return the memory, which the caller closes
     */
    public GpuMemory allocateManaged(long length) {
        return GpuMemory.allocate(this, length, true);
    }

    /**
     * Wraps memory of this GPU that another library owns, such as a tensor's, so that it can be registered. The driver
     * confirms that the range lies in one allocation. <b>Keep that allocated until the result is closed, or the NIC may write
     * to whatever takes its place.</b>
     *
     * @param deviceAddress a {@code CUdeviceptr} of the GPU's primary context
     * @param length the size in bytes, at least 1
     * @return the memory; closing it frees nothing
     * @throws IllegalArgumentException if the range is not this GPU's memory
     */
    public GpuMemory unsafeWrap(long deviceAddress, long length) {
        return GpuMemory.wrap(this, deviceAddress, length);
    }

    @Override
    public String toString() {
        return "GPU " + index + " (" + name + ", " + pciAddress + ")";
    }
}
