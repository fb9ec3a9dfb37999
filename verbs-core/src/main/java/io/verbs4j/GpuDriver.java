package io.verbs4j;

import java.util.function.Supplier;

/** What {@link Gpu} and {@link GpuMemory} need of a vendor's library. An ordinal is the vendor's own number for a GPU. */
sealed interface GpuDriver permits CudaDriver, HipDriver {
    /** The PCI address is as the library writes it. */
    record Description(String name, String pciAddress, boolean exportsDmaBuf) {}

    /** The allocation that an address lies in. */
    record Origin(long start, long length, int ordinal, boolean managed) {}

    /** A descriptor that the caller closes, and where the memory starts in it. */
    record DmaBuf(int descriptor, long offset) {}

    static GpuDriver of(GpuVendor vendor) {
        return switch (vendor) {
            case NVIDIA -> new CudaDriver();
            case AMD -> new HipDriver();
        };
    }

    static IllegalArgumentException unknownAddress(long address) {
        return new IllegalArgumentException("The driver knows no GPU memory at 0x" + Long.toHexString(address)
                + ". Pass a device pointer that is still allocated.");
    }

    /** Starts the library. If that is not installed, the {@link GpuException} names {@code dlopen}. */
    int countGpus();

    /** Returns the exception for a GPU that was asked for and is not there. */
    GpuException noSuchGpu(String message);

    /** Returns what to check if the library works but shows no GPU. */
    String cureForNoGpu();

    Description describe(int ordinal);

    /** Returns a context for {@link #inContext}, which must be released. */
    long retainContext(int ordinal);

    void releaseContext(int ordinal);

    /** The context belongs to the carrier thread, so the action must not park. The methods that take an address need one. */
    <T> T inContext(long context, Supplier<T> action);

    /** Returns the address of zeroed memory. */
    long allocate(Gpu gpu, long bytes, boolean managed);

    void free(long address);

    Origin originOf(long address);

    /** Prepares another library's memory for a NIC. */
    void adopt(long address);

    void copyToDevice(long device, long host, long bytes);

    void copyToHost(long host, long device, long bytes);

    /** Returns once the copies to the device have landed. */
    void finishCopies();

    DmaBuf exportDmaBuf(Gpu gpu, long address, long length, boolean throughPcie);

    String cureForFullWindow();

    /** Says why a NIC did not take the memory by its address. */
    String cureForPeerMemory();
}
