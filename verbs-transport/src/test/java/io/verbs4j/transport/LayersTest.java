package io.verbs4j.transport;

import io.verbs4j.testing.Layers;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void usesOnlyThePublicApiOfTheLibraryAndItsRulesForPorts() {
        Layers.assertOrder(
                "verbs-transport",
                ". internal.ports",
                "transport.internal.wire transport.internal.concurrent",
                "transport.internal.nic transport.internal.control",
                "transport.internal.memory",
                "transport.internal.engine",
                "transport.internal.driver",
                "transport.internal.stream",
                "transport");
    }
}
