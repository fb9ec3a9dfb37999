package io.verbs4j.testing;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What this process holds of the things that a leak would pile up. */
public record Footprint(long descriptors, long pinnedKib, long mappings, long mallocBytes, long heapBytes) {
    private static final int MALLINFO_FIELDS = 10;
    private static final int IN_USE = 7;

    public static Footprint now() throws IOException {
        System.gc();
        long heap = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        Matcher pinned = Pattern.compile("VmPin:\\s+(\\d+)").matcher(Files.readString(Path.of("/proc/self/status")));
        assertThat(pinned.find()).isTrue();
        return new Footprint(
                openDescriptors(),
                Long.parseLong(pinned.group(1)),
                Files.readAllLines(Path.of("/proc/self/maps")).size(),
                mallocInUse(),
                heap);
    }

    /** Only the kinds that RDMA opens, since the JVM and the test runner open files of their own. */
    public static long openDescriptors() throws IOException {
        try (Stream<Path> links = Files.list(Path.of("/proc/self/fd"))) {
            return links.filter(link -> target(link).matches(".*(infiniband|eventfd|eventpoll).*"))
                    .count();
        }
    }

    /** How many descriptors of any kind are sockets, which the mlx5 rig's event files are. */
    public static long openSockets() throws IOException {
        try (Stream<Path> links = Files.list(Path.of("/proc/self/fd"))) {
            return links.filter(link -> target(link).startsWith("socket:")).count();
        }
    }

    private static String target(Path link) {
        try {
            return Files.readSymbolicLink(link).toString();
        } catch (IOException closedMeanwhile) {
            return "";
        }
    }

    private static long mallocInUse() {
        Linker linker = Linker.nativeLinker();
        MemoryLayout answer = MemoryLayout.structLayout(MemoryLayout.sequenceLayout(MALLINFO_FIELDS, JAVA_LONG));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment info = (MemorySegment) linker.downcallHandle(
                            linker.defaultLookup().find("mallinfo2").orElseThrow(), FunctionDescriptor.of(answer))
                    .invoke(arena);
            return info.getAtIndex(JAVA_LONG, IN_USE);
        } catch (Throwable failure) {
            throw new IllegalStateException("mallinfo2", failure);
        }
    }
}
