package io.verbs4j.examples;

import io.verbs4j.testing.Layers;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void eachPackageUsesOnlyThoseBelowIt() {
        Layers.assertOrder("examples", ". cm transport netty", "examples");
    }
}
