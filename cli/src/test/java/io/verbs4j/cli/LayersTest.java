package io.verbs4j.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import io.verbs4j.testing.Layers;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void eachPackageUsesOnlyThoseBelowIt() {
        String common = ". cm internal.ports tools.support tools.net tools.host";
        Layers.assertOrder("tools-common", ". cm internal.ports", "tools.support", "tools.net tools.host");
        Layers.assertOrder(
                "perf-tools",
                common,
                "perf.figures perf.plan",
                "perf.protocol perf.options",
                "perf.link",
                "perf.output perf.run",
                "perf.session",
                "perf perf.launcher");
        Layers.assertOrder("check-model", "tools.support tools.host", "check.model", "check.json");
        Layers.assertOrder(
                "cluster-check",
                common + " check.model check.json perf.figures perf.plan perf.protocol perf.link perf.run perf.session",
                "check.baseline check.peers",
                "check.checks check.topology",
                "check.doctor check.verify",
                "check.fabric check.kubernetes check.monitor");
        Layers.assertOrder(
                "results",
                common
                        + " check.model check.json check.baseline check.fabric check.peers check.verify perf.plan perf.output",
                "results.stored results.export",
                "results.compare",
                "results.page");
    }

    @Test
    void theModelUsesNoDeviceClockOrSocket() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.verbs4j", "java.net..", "java.time..")
                .check(Layers.classesOf("check-model"));
    }
}
