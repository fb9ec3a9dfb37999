package io.verbs4j.bench;

import io.verbs4j.testing.Layers;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void eachPackageUsesOnlyThoseBelowIt() {
        Layers.assertOrder(
                "jmh-bench",
                ". transport netty bench.support",
                "bench.compare bench.micro bench.transport",
                "bench.versus bench.micro.jmh_generated",
                "bench");
    }
}
