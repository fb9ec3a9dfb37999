package io.verbs4j;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import io.verbs4j.testing.Layers;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void eachPackageUsesOnlyThoseBelowIt() {
        Layers.assertOrder("verbs-core", "internal.ibverbs internal.ffi", "internal.runtime internal.provider", ".");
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
}
