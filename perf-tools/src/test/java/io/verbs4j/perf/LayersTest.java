package io.verbs4j.perf;

import io.verbs4j.testing.Layers;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void eachPackageUsesOnlyThoseBelowIt() {
        Layers.assertOrder(
                "perf-tools",
                ". cm internal.ports",
                "perf.result perf.support",
                "perf.net perf.host",
                "perf.plan perf.peers perf.export",
                "perf.protocol",
                "perf.report perf.link",
                "perf.run",
                "perf.session perf.compare",
                "perf.inspect perf.verify",
                "perf.fabric perf.monitor",
                "perf.stored",
                "perf.changes",
                "perf.page",
                "perf.cli",
                "perf perf.launcher");
    }
}
