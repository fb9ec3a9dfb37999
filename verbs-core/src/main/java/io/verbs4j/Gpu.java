package io.verbs4j;

import java.util.ArrayList;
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
 * A GPU of NVIDIA's or AMD's. The {@linkplain GpuVendor vendor's library} is loaded by the first call here.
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

    private static final Pattern PCI_ADDRESS =
            Pattern.compile("(?:(\\p{XDigit}{1,8}):)?(\\p{XDigit}{1,2}):(\\p{XDigit}{1,2})(?:\\.([0-7]))?");

    final GpuDriver driver;

    private final GpuVendor vendor;
    private final int ordinal;
    private final int index;
    private final String name;
    private final String pciAddress;
    private final boolean exportsDmaBuf;

    private Gpu(GpuVendor vendor, int ordinal, int index) {
        this.vendor = vendor;
        this.ordinal = ordinal;
        this.index = index;
        driver = GpuDriver.of(vendor);
        GpuDriver.Description description = driver.describe(ordinal);
        name = description.name();
        pciAddress = canonical(description.pciAddress());
        exportsDmaBuf = description.exportsDmaBuf();
    }

    /**
     * {@return the GPUs that this process may use: NVIDIA's in CUDA's order, and then AMD's in HIP's; empty if there is none}
     *
     * @throws GpuException if there is none, and a library has failed or neither is installed
     */
    public static List<Gpu> list() {
        List<Gpu> all = new ArrayList<>();
        List<GpuException> failures = new ArrayList<>();
        for (GpuVendor vendor : GpuVendor.values()) {
            try {
                all.addAll(list(vendor, all.size()));
            } catch (GpuException failure) {
                failures.add(failure);
            }
        }
        if (all.isEmpty()) {
            requireWorkingLibrary(failures);
        }
        return List.copyOf(all);
    }

    private static void requireWorkingLibrary(List<GpuException> failures) {
        for (GpuException failure : failures) {
            if (!failure.verb().equals(GpuCalls.LOADER)) {
                throw failure;
            }
        }
        if (failures.size() == GpuVendor.values().length) {
            throw new GpuException(
                    GpuCalls.LOADER,
                    0,
                    failures.stream().map(GpuException::getMessage).collect(Collectors.joining(" ")));
        }
    }

    /**
     * Lists the GPUs of one vendor.
     *
     * @param vendor whose GPUs
     * @return those that this process may use, in the vendor's order; empty if there is none
     * @throws GpuException if the vendor's library is missing or does not work
     */
    public static List<Gpu> list(GpuVendor vendor) {
        return list(vendor, vendor == GpuVendor.NVIDIA ? 0 : nvidiasOrNone().size());
    }

    private static List<Gpu> list(GpuVendor vendor, int firstIndex) {
        return IntStream.range(0, GpuDriver.of(vendor).countGpus())
                .mapToObj(ordinal -> new Gpu(vendor, ordinal, firstIndex + ordinal))
                .toList();
    }

    private static List<Gpu> nvidiasOrNone() {
        try {
            return list(GpuVendor.NVIDIA, 0);
        } catch (GpuException missingOrBroken) {
            return List.of();
        }
    }

    /**
     * Finds a GPU by its place in {@link #list()}. For one of NVIDIA's that is CUDA's number, which may differ from nvidia-smi's.
     *
     * @param index from 0
     * @return the GPU
     * @throws GpuException if there is no such GPU, or no working driver
     */
    public static Gpu at(int index) {
        return find(gpu -> gpu.index == index, Integer.toString(index));
    }

    /**
     * Finds a GPU by its vendor's number for it.
     *
     * @param vendor whose GPU
     * @param ordinal CUDA's or HIP's number, from 0
     * @return the GPU
     * @throws GpuException if there is no such GPU, or no working driver
     */
    public static Gpu at(GpuVendor vendor, int ordinal) {
        List<Gpu> all = list(vendor);
        if (ordinal < 0 || ordinal >= all.size()) {
            throw noSuchGpu(
                    Integer.toString(ordinal),
                    vendor,
                    all.stream().map(Gpu::toString).toList());
        }
        return all.get(ordinal);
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

    /** A program that uses only NVIDIA's GPUs never loads HIP. */
    private static Gpu find(Predicate<Gpu> wanted, String description) {
        return nvidiasOrNone().stream().filter(wanted).findFirst().orElseGet(() -> {
            List<Gpu> all = list();
            return all.stream()
                    .filter(wanted)
                    .findFirst()
                    .orElseThrow(() -> noSuchGpu(
                            description,
                            firstWorking(),
                            all.stream().map(gpu -> gpu.describeAs(gpu.index)).toList()));
        });
    }

    private static GpuVendor firstWorking() {
        try {
            GpuDriver.of(GpuVendor.NVIDIA).countGpus();
            return GpuVendor.NVIDIA;
        } catch (GpuException missingOrBroken) {
            return GpuVendor.AMD;
        }
    }

    private static GpuException noSuchGpu(String description, GpuVendor vendor, List<String> choices) {
        GpuDriver driver = GpuDriver.of(vendor);
        return driver.noSuchGpu("There is no GPU " + description + ". "
                + (choices.isEmpty()
                        ? "The driver shows none to this process: " + driver.cureForNoGpu()
                        : "Choose one of: " + String.join("; ", choices) + "."));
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

    /** {@return who made it} */
    public GpuVendor vendor() {
        return vendor;
    }

    /** {@return CUDA's or HIP's number for it} */
    public int ordinal() {
        return ordinal;
    }

    /** {@return its place in {@link #list()}, which is its {@link #ordinal()} unless the host has GPUs of both vendors} */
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

    /** {@return whether its driver can export memory as a dma-buf, which takes NVIDIA's open kernel modules or ROCm 5.6} */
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
     * @param deviceAddress a device pointer; on CUDA, one of the GPU's primary context
     * @param length the size in bytes, at least 1
     * @return the memory; closing it frees nothing
     * @throws IllegalArgumentException if the range is not this GPU's memory
     */
    public GpuMemory unsafeWrap(long deviceAddress, long length) {
        return GpuMemory.wrap(this, deviceAddress, length);
    }

    @Override
    public String toString() {
        return (vendor == GpuVendor.AMD ? "AMD " : "") + describeAs(ordinal);
    }

    private String describeAs(int number) {
        return "GPU " + number + " (" + name + ", " + pciAddress + ")";
    }
}
