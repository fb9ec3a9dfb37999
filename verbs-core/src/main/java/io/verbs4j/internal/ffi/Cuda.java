package io.verbs4j.internal.ffi;

/**
 * The functions and constants that we use of NVIDIA's driver API. Its header cannot be redistributed, so these are
 * written out, and a test holds them to it. Each function returns a {@code CUresult}.
 */
@SuppressWarnings("ImmutableEnumChecker") // a symbol only caches its address
public enum Cuda {
    INIT("cuInit", 1),
    GET_ERROR_NAME("cuGetErrorName", 2),
    DEVICE_GET_COUNT("cuDeviceGetCount", 1),
    DEVICE_GET("cuDeviceGet", 2),
    DEVICE_GET_NAME("cuDeviceGetName", 3),
    DEVICE_GET_PCI_BUS_ID("cuDeviceGetPCIBusId", 3),
    DEVICE_GET_ATTRIBUTE("cuDeviceGetAttribute", 3),
    PRIMARY_CONTEXT_RETAIN("cuDevicePrimaryCtxRetain", 2),
    PRIMARY_CONTEXT_RELEASE("cuDevicePrimaryCtxRelease_v2", 1),
    CONTEXT_PUSH("cuCtxPushCurrent_v2", 1),
    CONTEXT_POP("cuCtxPopCurrent_v2", 1),
    CONTEXT_SYNCHRONIZE("cuCtxSynchronize", 0),
    STREAM_SYNCHRONIZE("cuStreamSynchronize", 1),
    MEMORY_GET_INFO("cuMemGetInfo_v2", 2),
    MEMORY_ALLOCATE("cuMemAlloc_v2", 2),
    MEMORY_ALLOCATE_MANAGED("cuMemAllocManaged", 3),
    MEMORY_FREE("cuMemFree_v2", 1),
    MEMORY_SET("cuMemsetD8_v2", 3),
    COPY_TO_DEVICE("cuMemcpyHtoD_v2", 3),
    COPY_TO_HOST("cuMemcpyDtoH_v2", 3),
    POINTER_SET_ATTRIBUTE("cuPointerSetAttribute", 3),
    POINTER_GET_ATTRIBUTE("cuPointerGetAttribute", 3),
    GET_HANDLE_FOR_RANGE("cuMemGetHandleForAddressRange", 5);

    public static final int CUDA_ERROR_OUT_OF_MEMORY = 2;
    public static final int CUDA_ERROR_STUB_LIBRARY = 34;
    public static final int CUDA_ERROR_NO_DEVICE = 100;
    public static final int CUDA_ERROR_SYSTEM_NOT_READY = 802;
    public static final int CUDA_ERROR_SYSTEM_DRIVER_MISMATCH = 803;
    public static final int CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED = 124;
    public static final int CU_MEM_ATTACH_GLOBAL = 1;
    public static final int CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD = 1;
    public static final int CU_MEM_RANGE_FLAG_DMA_BUF_MAPPING_TYPE_PCIE = 1;
    public static final int CU_POINTER_ATTRIBUTE_SYNC_MEMOPS = 6;
    public static final int CU_POINTER_ATTRIBUTE_IS_MANAGED = 8;
    public static final int CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9;
    public static final int CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11;
    public static final int CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12;

    private static final class Library {
        static final NativeLibrary DRIVER = new NativeLibrary("libcuda.so.1");
    }

    public final Symbol symbol;

    Cuda(String name, int arity) {
        symbol = new Symbol(Library.DRIVER, name, arity, ErrorConvention.NOTHING);
    }

    /** Returns the {@code CUresult}, or -1 if this driver lacks the function. */
    public int call(long... arguments) {
        NativeResult result = symbol.call(arguments);
        return result.failed() ? -1 : (int) result.value();
    }
}
