package io.verbs4j;

/**
 * Where some GPU memory lies. The GPU's context must be current for each method.
 *
 * @param owned the address to free; 0 for memory that another library owns
 */
record GpuAllocation(long address, long owned, boolean managed) {
    private static final long GPU_PAGE = 64 * 1024;

    private static long roundedUp(long value) {
        return Math.ceilDiv(value, GPU_PAGE) * GPU_PAGE;
    }

    /** Allocates zeroed memory, aligned to the GPU's pages. */
    static GpuAllocation create(Gpu gpu, long length, boolean managed) {
        // The driver promises less alignment than a page, so take one more.
        long bytes = roundedUp(length) + GPU_PAGE;
        long start = gpu.driver.allocate(gpu, bytes, managed);
        return new GpuAllocation(roundedUp(start), start, managed);
    }

    /** Asks the driver about another library's memory. */
    static GpuAllocation borrow(Gpu gpu, long address, long length) {
        GpuDriver.Origin origin = gpu.driver.originOf(address);
        long room = origin.length() - (address - origin.start());
        if (length > room) {
            throw new IllegalArgumentException(
                    "Only " + room + " bytes of that allocation follow the address, not " + length + ".");
        } else if (origin.ordinal() != gpu.ordinal()) {
            throw new IllegalArgumentException(
                    "That memory belongs to " + (gpu.vendor() == GpuVendor.AMD ? "AMD GPU " : "GPU ") + origin.ordinal()
                            + ", not to " + gpu + ".");
        }
        gpu.driver.adopt(address);
        return new GpuAllocation(address, 0, origin.managed());
    }

    void free(GpuDriver driver) {
        if (owned != 0) {
            driver.free(owned);
        }
    }
}
