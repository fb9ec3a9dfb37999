package io.verbs4j.internal.ffi;

/** The functions and constants that we use of AMD's HIP runtime. A test holds them to its header. Most return a {@code hipError_t}. */
@SuppressWarnings("ImmutableEnumChecker") // a symbol only caches its address
public enum Hip {
    GET_LAST_ERROR("hipGetLastError", 0),
    GET_DEVICE_COUNT("hipGetDeviceCount", 1),
    GET_DEVICE("hipGetDevice", 1),
    SET_DEVICE("hipSetDevice", 1),
    DEVICE_GET_NAME("hipDeviceGetName", 3),
    DEVICE_GET_PCI_BUS_ID("hipDeviceGetPCIBusId", 3),
    STREAM_SYNCHRONIZE("hipStreamSynchronize", 1),
    MEMORY_GET_INFO("hipMemGetInfo", 2),
    MEMORY_GET_RANGE("hipMemGetAddressRange", 3),
    ALLOCATE("hipMalloc", 2),
    ALLOCATE_MANAGED("hipMallocManaged", 3),
    FREE("hipFree", 1),
    SET("hipMemset", 3),
    COPY("hipMemcpy", 4),
    POINTER_GET_ATTRIBUTE("hipPointerGetAttribute", 3);

    public static final int hipErrorOutOfMemory = 2;
    public static final int hipErrorNoDevice = 100;
    public static final int hipMemcpyHostToDevice = 1;
    public static final int hipMemcpyDeviceToHost = 2;
    public static final int hipMemAttachGlobal = 1;
    public static final int HIP_POINTER_ATTRIBUTE_IS_MANAGED = 8;
    public static final int HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9;

    /** It returns a text. */
    public static final Symbol GET_ERROR_NAME =
            new Symbol(Library.RUNTIME, "hipGetErrorName", 1, ErrorConvention.POINTER);

    /** It belongs to the library under HIP, and returns an {@code hsa_status_t}. ROCm has it from 5.6. */
    public static final Symbol EXPORT_DMA_BUF = new Symbol(
            new NativeLibrary("libhsa-runtime64.so.1"), "hsa_amd_portable_export_dmabuf", 4, ErrorConvention.NOTHING);

    private static final class Library {
        /** AMD's packages do not put their directory on the loader's path. */
        static final NativeLibrary RUNTIME = new NativeLibrary(
                "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "/opt/rocm/lib/libamdhip64.so");
    }

    public final Symbol symbol;

    Hip(String name, int arity) {
        symbol = new Symbol(Library.RUNTIME, name, arity, ErrorConvention.NOTHING);
    }

    /** Returns the {@code hipError_t}, or -1 if this runtime lacks the function. */
    public int call(long... arguments) {
        NativeResult result = symbol.call(arguments);
        int error = result.failed() ? -1 : (int) result.value();
        if (error > 0) {
            // The thread keeps its last error, which another library would take for its own.
            GET_LAST_ERROR.symbol.call();
        }
        return error;
    }
}
