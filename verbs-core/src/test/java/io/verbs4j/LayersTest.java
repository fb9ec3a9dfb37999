package io.verbs4j;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import io.verbs4j.testing.Layers;
import io.verbs4j.testing.PublicApi;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void eachPackageUsesOnlyThoseBelowIt() {
        Layers.assertOrder(
                "verbs-core",
                "internal.ibverbs internal.mlx5dv internal.efadv internal.telemetry",
                "internal.ffi",
                "internal.runtime internal.provider",
                ".",
                "internal.ports");
    }

    @Test
    void onlyTheProviderPackageKnowsRequestsAndCompletions() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..internal.provider", "..internal.ibverbs")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(".*\\.ibv_(send_wr|recv_wr|sge|wc)(\\$.*)?")
                .check(Layers.classesOf("verbs-core"));
    }

    @Test
    void publicTypesAreComplete() throws ReflectiveOperationException {
        PublicApi.assertComplete("verbs-core", "io.verbs4j");
    }
}
