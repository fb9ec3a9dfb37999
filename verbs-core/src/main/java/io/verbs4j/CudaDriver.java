package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbs4j.internal.ffi.Cuda;
import io.verbs4j.internal.ffi.RawMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Loads NVIDIA's driver on first use, and turns its results into exceptions. */
final class CudaDriver {
    private static final String NO_DRIVER = "Install NVIDIA's driver on the host; a container also needs a GPU, through"
            + " 'docker run --gpus' or the pod's nvidia.com/gpu resource.";

    private CudaDriver() {}

    /** Returns false if the driver works but shows no GPU. */
    static boolean start() {
        try {
            Failures.load(Cuda.INIT.symbol.library, "");
        } catch (LibraryUnavailableException unavailable) {
            if (unavailable.getCause() instanceof IllegalCallerException) {
                throw unavailable;
            }
            throw new GpuException(
                    "dlopen", 0, "There is no NVIDIA driver here: libcuda.so.1 could not be loaded. " + NO_DRIVER);
        }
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
        return result == 0;
    }

    static void check(Cuda function, long... arguments) {
        int result = function.call(arguments);
        if (result != 0) {
            throw failure(function, result, "Check the GPU with nvidia-smi, and the kernel log for Xid errors.");
        }
    }

    /** Calls a function that answers through its first argument, with an int or a long. */
    static long ask(Cuda function, long... rest) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = arena.allocate(JAVA_LONG);
            check(function, prepend(answer.address(), rest));
            return answer.get(JAVA_LONG, 0);
        }
    }

    static long[] prepend(long first, long... rest) {
        long[] all = new long[rest.length + 1];
        all[0] = first;
        System.arraycopy(rest, 0, all, 1, rest.length);
        return all;
    }

    static GpuException failure(Cuda function, int result, String cure) {
        return new GpuException(
                function.symbol.name, 0, function.symbol.name + " failed: " + describe(result) + ". " + cure);
    }

    private static String describe(int result) {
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
