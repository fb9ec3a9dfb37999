package io.verbs4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.ResourcesMXBean;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** What this process holds. */
record Footprint(long descriptors, long registeredBytes, String pinned, long heap) {
    /** Sockets wait a second for their peers, and unused memory is freed after two. */
    static Footprint atRest() throws IOException, InterruptedException {
        Thread.sleep(Duration.ofSeconds(4));
        System.gc();
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            return new Footprint(
                    descriptors.count(),
                    ResourcesMXBean.get().getRegisteredBytes(),
                    Files.readAllLines(Path.of("/proc/self/status")).stream()
                            .filter(line -> line.startsWith("VmPin"))
                            .findFirst()
                            .orElseThrow(),
                    Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory());
        }
    }

    void assertNoMoreThan(Footprint before) {
        assertThat(descriptors).isLessThanOrEqualTo(before.descriptors);
        assertThat(List.of(registeredBytes, pinned)).containsExactly(before.registeredBytes, before.pinned);
        assertThat(heap - before.heap).isLessThan(500_000);
    }
}
