package io.verbs4j.nio;

import io.verbs4j.testing.Layers;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void usesOnlyTheTransportAndItsStreams() {
        Layers.assertOrder("verbs-nio", ". transport transport.internal.stream", "nio.internal", "nio");
    }
}
