package io.verbs4j.cm;

import io.verbs4j.testing.Layers;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void eachPackageUsesOnlyThoseBelowIt() {
        Layers.assertOrder("verbs-cm", ". internal.ffi internal.runtime cm.rdmacm", "cm");
    }
}
