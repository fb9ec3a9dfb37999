import org.jspecify.annotations.NullMarked;

/** The checks of hosts, pairs and clusters, and the monitor. It is open because Jackson reads its records by reflection. */
@NullMarked
open module io.verbs4j.check {
    requires static org.jspecify;
    requires transitive io.verbs4j.check.model;
    requires transitive io.verbs4j.perf;
    requires com.fasterxml.jackson.dataformat.yaml;
    requires io.prometheus.metrics.core;
    requires io.prometheus.metrics.model;
    requires io.prometheus.writer.text;
    requires java.net.http;
    requires jdk.httpserver;
    requires org.yaml.snakeyaml;

    exports io.verbs4j.check.baseline;
    exports io.verbs4j.check.checks;
    exports io.verbs4j.check.doctor;
    exports io.verbs4j.check.fabric;
    exports io.verbs4j.check.kubernetes;
    exports io.verbs4j.check.monitor;
    exports io.verbs4j.check.peers;
    exports io.verbs4j.check.topology;
    exports io.verbs4j.check.verify;
}
