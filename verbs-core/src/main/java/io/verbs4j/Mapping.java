package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.runtime.SystemFiles;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The memory under a region. Nothing frees it but {@code unmap}.
 *
 * @param discardPages gives the pages back but keeps the addresses valid, so that a late write is harmless
 */
record Mapping(long address, long length, Runnable discardPages, Runnable unmap) {
    private static final int PROT_READ_WRITE = 0x3;
    private static final int MAP_PRIVATE_ANONYMOUS = 0x22;
    private static final int MAP_FIXED = 0x10;
    private static final int MAP_NORESERVE = 0x4000;
    private static final int MAP_HUGETLB = 0x40000;
    static final int PAGE = (int) NativeFunction.GET_PAGE_SIZE.call().value();

    /** Keeps callers' memory from the collector while a device can reach it, even if the device is forgotten. */
    private static final Map<Object, MemorySegment> BORROWED = new ConcurrentHashMap<>();

    /** Zeroed and page-aligned. With on-demand paging it may exceed what the system could back. */
    static Mapping anonymous(long length, boolean sparse) {
        NativeResult result = map(FreshAddresses.next(length), length, sparse ? MAP_NORESERVE : 0);
        return owning(cannotProvide(result, length), 0, length, length);
    }

    static Mapping hugePages(long length) {
        Matcher size = Pattern.compile("Hugepagesize:\\s+(\\d+)").matcher(SystemFiles.text(Path.of("/proc/meminfo")));
        if (!size.find()) {
            throw new UnsupportedVerbException("mmap", Errno.EOPNOTSUPP, "This kernel has no huge pages.");
        }
        long page = Long.parseLong(size.group(1)) * 1024;
        long pages = Math.ceilDiv(length, page);
        long address = Failures.check(
                map(FreshAddresses.next(pages * page), pages * page, MAP_HUGETLB),
                "There are not " + pages + " free huge pages of " + page / 1024 + " KiB. Reserve them with 'sysctl"
                        + " vm.nr_hugepages=N'; a pod must also ask for a hugepages resource.");
        return owning(address, 0, length, pages * page);
    }

    /** Addresses for memory that the CPU cannot reach, at the same place in a page as the given offset. */
    static Mapping placeholder(long offset, long length) {
        long skipped = offset % PAGE;
        return owning(
                cannotProvide(map(FreshAddresses.next(skipped + length), skipped + length, MAP_NORESERVE), length),
                skipped,
                length,
                skipped + length);
    }

    @SuppressWarnings("MustBeClosedChecker") // unmap closes the arena
    static Mapping file(FileChannel file, FileChannel.MapMode mode, long offset, long length) throws IOException {
        Arena arena = Arena.ofShared();
        try {
            long address = file.map(mode, offset, length, arena).address();
            long skipped = address % PAGE;
            return new Mapping(address, length, () -> replace(address - skipped, length + skipped), arena::close);
        } catch (IOException | RuntimeException failure) {
            arena.close();
            throw failure;
        }
    }

    static Mapping borrowed(MemorySegment segment) {
        Object loan = new Object();
        BORROWED.put(loan, segment);
        return new Mapping(segment.address(), segment.byteSize(), () -> {}, () -> BORROWED.remove(loan));
    }

    private static Mapping owning(long start, long skipped, long length, long mapped) {
        return new Mapping(
                start + skipped, length, () -> replace(start, mapped), () -> NativeFunction.MUNMAP.call(start, mapped));
    }

    private static long cannotProvide(NativeResult result, long length) {
        return Failures.check(result, "The system cannot provide " + length + " bytes: ask for less.");
    }

    private static void replace(long start, long length) {
        map(start, length, MAP_FIXED | MAP_NORESERVE);
    }

    private static NativeResult map(long address, long length, int flags) {
        return NativeFunction.MMAP.call(address, length, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS | flags, -1, 0);
    }
}
