package io.verbs4j.transport;

import io.verbs4j.testing.Layers;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void usesOnlyThePublicApiOfTheLibrary() {
        Layers.assertOrder(
                "verbs-transport",
                ".",
                "transport.internal.wire transport.internal.concurrent",
                "transport.internal.nic transport.internal.control",
                "transport.internal.memory",
                "transport.internal.engine",
                "transport.internal.driver",
                "transport");
    }
}
