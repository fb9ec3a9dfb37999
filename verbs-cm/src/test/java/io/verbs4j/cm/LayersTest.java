package io.verbs4j.cm;

import io.verbs4j.testing.Layers;
import io.verbs4j.testing.PublicApi;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void eachPackageUsesOnlyThoseBelowIt() {
        Layers.assertOrder("verbs-cm", ". internal.ffi internal.runtime cm.rdmacm", "cm");
    }

    @Test
    void publicTypesAreComplete() throws ReflectiveOperationException {
        PublicApi.assertComplete("verbs-cm", "io.verbs4j.cm");
    }
}
