package io.verbs4j.tools.host;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** The tools' access to Linux: the files of /sys and /proc, and a few functions of the C library that Java lacks. */
public final class Linux {
    /** Where sysfs is mounted. Classes take this path as a parameter, so that a test can pass a directory of its own. */
    public static final Path SYSFS = Path.of("/sys");

    private static final int CLOCK_THREAD_CPUTIME = 3;
    private static final int SYSLOG_READ_ALL = 3;
    private static final int SYSLOG_SIZE_BUFFER = 10;
    private static final int MAX_LOG_BYTES = 16 << 20;
    private static final int MASK_LONGS = CpuList.MAX_CORES / Long.SIZE;

    /** Each function here takes up to three integers or pointers, so one downcall handle serves them all. */
    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(FunctionDescriptor.of(ValueLayout.JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG));

    /** This function is looked up in advance, because it is called right before each timed run. */
    private static final MemorySegment CLOCK_GETTIME = find("clock_gettime");

    private Linux() {}

    /** Stores the CPU time that the calling thread has used in the {@code struct timespec} at this address. */
    public static void readThreadCpuTime(long timespec) {
        call(CLOCK_GETTIME, CLOCK_THREAD_CPUTIME, timespec, 0);
    }

    /** Returns the cores that the calling thread may run on. */
    public static BitSet affinity() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocate(JAVA_LONG, MASK_LONGS);
            call("sched_getaffinity", 0, mask.byteSize(), mask.address());
            return BitSet.valueOf(mask.toArray(JAVA_LONG));
        }
    }

    /** Restricts the calling thread to these cores, and returns whether the kernel agreed. */
    public static boolean setAffinity(BitSet cores) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask =
                    arena.allocate(JAVA_LONG, MASK_LONGS).copyFrom(MemorySegment.ofArray(cores.toLongArray()));
            return call("sched_setaffinity", 0, mask.byteSize(), mask.address()) == 0;
        }
    }

    /** Returns the stripped text of a file of /sys or /proc. A file that is absent or unreadable counts as empty. */
    public static String read(Path file) {
        try {
            return Files.readString(file).strip();
        } catch (IOException absent) {
            return "";
        }
    }

    /** Returns the number in a file of /sys, unless the file is unreadable or holds something else, such as -1 or "max". */
    public static OptionalLong readNumber(Path file) {
        String text = read(file);
        return text.matches("[0-9]{1,18}") ? OptionalLong.of(Long.parseLong(text)) : OptionalLong.empty();
    }

    /** Returns the directory of sysfs that has a subdirectory for each RDMA device, RoCE devices included. */
    public static Path rdmaDevices(Path sys) {
        return sys.resolve("class/infiniband");
    }

    /** Returns the sorted names in a directory of /sys or /proc. One that is absent or unreadable counts as empty. */
    public static List<String> list(Path directory) {
        String[] names = directory.toFile().list();
        return names == null ? List.of() : Stream.of(names).sorted().toList();
    }

    /** Returns a text that is the same in all of a host's containers, and changes with each boot. */
    public static String bootId() {
        return read(Path.of("/proc/sys/kernel/random/boot_id"));
    }

    /** Returns the kernel's log, unless this process may not read it. */
    public static Optional<String> kernelLog() {
        int size = call("klogctl", SYSLOG_SIZE_BUFFER, 0, 0);
        if (size <= 0) {
            return Optional.empty();
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocate(Math.min(size, MAX_LOG_BYTES));
            int length = call("klogctl", SYSLOG_READ_ALL, text.address(), text.byteSize());
            return length < 0
                    ? Optional.empty()
                    : Optional.of(new String(text.asSlice(0, length).toArray(ValueLayout.JAVA_BYTE), UTF_8));
        }
    }

    public static boolean isTerminal(int descriptor) {
        return call("isatty", descriptor, 0, 0) == 1;
    }

    /** Sets the name by which {@code ps} and {@code killall} know this process. */
    public static void nameProcess(String name) {
        try {
            Files.writeString(Path.of("/proc/self/comm"), name);
        } catch (IOException readOnly) {
            // It then stays "java".
        }
    }

    private static MemorySegment find(String function) {
        return Linker.nativeLinker().defaultLookup().find(function).orElseThrow();
    }

    static int call(String function, long first, long second, long third) {
        return call(find(function), first, second, third);
    }

    private static int call(MemorySegment function, long first, long second, long third) {
        try {
            return (int) CALL.invokeExact(function, first, second, third);
        } catch (Throwable failure) {
            throw new IllegalStateException("Cannot call the C library", failure);
        }
    }
}
