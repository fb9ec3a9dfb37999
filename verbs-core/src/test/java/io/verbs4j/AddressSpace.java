package io.verbs4j;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Watches very large regions come and go in the process's address space. */
final class AddressSpace {
    /** So large that it shows whatever else the JVM maps, and past what 32 bits can count. */
    static final long HUGE = 6L << 30;

    private long baseline;

    static boolean isMapped(long address) throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .map(line -> line.split("[- ]", 3))
                .anyMatch(range -> Long.parseUnsignedLong(range[0], 16) <= address
                        && address < Long.parseUnsignedLong(range[1], 16));
    }

    /** How many huge regions are mapped beyond those at the first call. */
    long hugeMappings() throws IOException {
        String pages = Files.readString(Path.of("/proc/self/statm"));
        long bytes = Long.parseLong(pages.substring(0, pages.indexOf(' '))) * 4096;
        if (baseline == 0) {
            baseline = bytes;
        }
        return Math.round((double) (bytes - baseline) / HUGE);
    }
}
