package io.verbs4j.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.AbstractByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import java.lang.reflect.Field;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;

/** Has Netty track every buffer, and fails at the close if one was never released. */
public final class Leaks implements AutoCloseable {
    private static final String PLANTED = "planted by the test";

    /** The planted leak would otherwise be logged as if it were real. */
    private static final Logger LOG = Logger.getLogger(ResourceLeakDetector.class.getName());

    private final List<String> reports = new CopyOnWriteArrayList<>();

    /** Starts the tracking. */
    public Leaks() {
        LOG.setFilter(entry -> !String.valueOf(entry.getMessage()).contains(PLANTED));
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
        try {
            Field field = AbstractByteBuf.class.getDeclaredField("leakDetector");
            field.setAccessible(true);
            ((ResourceLeakDetector<?>) field.get(null)).setLeakListener((type, records) -> reports.add(records));
        } catch (ReflectiveOperationException changed) {
            throw new LinkageError("Netty keeps its leak detector elsewhere now.", changed);
        }
    }

    /** A leak is planted, so that the check ends only once the detector has shown that it reports. */
    @Override
    public void close() {
        UnpooledByteBufAllocator.DEFAULT.directBuffer().touch(PLANTED + System.nanoTime());
        for (int tries = 0; tries < 100 && reports.stream().noneMatch(report -> report.contains(PLANTED)); tries++) {
            System.gc();
            UnpooledByteBufAllocator.DEFAULT.directBuffer().release();
        }
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.SIMPLE);
        assertThat(reports).singleElement().asString().contains(PLANTED);
    }
}
