package io.verbs4j.netty;

import io.verbs4j.testing.Layers;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void usesOnlyTheTransportAndTheProvider() {
        Layers.assertOrder("verbs-netty", ". transport nio nio.internal", "netty");
    }
}
