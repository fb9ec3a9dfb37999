package io.verbs4j.check.monitor;

/** Keeps the daemon small. Scrapes and dropped clients leave garbage in the old generation, which the JVM would let grow to its limit before collecting it. */
final class HeapTrimmer {
    private static final long MAX_GROWTH = 1 << 20;

    private static long trimmedBytes = Runtime.getRuntime().totalMemory();

    private HeapTrimmer() {}

    static synchronized void collectIfGrown() {
        Runtime runtime = Runtime.getRuntime();
        if (runtime.totalMemory() > trimmedBytes + MAX_GROWTH) {
            System.gc();
            trimmedBytes = runtime.totalMemory();
        }
    }
}
