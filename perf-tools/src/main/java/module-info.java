import org.jspecify.annotations.NullMarked;

/** The command-line tools. Their interface is their flags and their output; no class is exported. */
@NullMarked
module io.verbs4j.perf {
    requires static org.jspecify;
    requires io.verbs4j.cm;
    requires com.fasterxml.jackson.databind;
    requires com.fasterxml.jackson.dataformat.yaml;
    requires info.picocli;
    requires io.prometheus.metrics.core;
    requires io.prometheus.metrics.model;
    requires io.prometheus.writer.text;
    requires java.xml;
    requires jdk.httpserver;
    requires jdk.net;
    requires HdrHistogram;

    // Jackson reads and writes the records of these packages by reflection.
    opens io.verbs4j.perf.fabric to
            com.fasterxml.jackson.databind;
    opens io.verbs4j.perf.compare to
            com.fasterxml.jackson.databind;
    opens io.verbs4j.perf.host to
            com.fasterxml.jackson.databind;
    opens io.verbs4j.perf.inspect to
            com.fasterxml.jackson.databind;
    opens io.verbs4j.perf.monitor to
            com.fasterxml.jackson.databind;
    opens io.verbs4j.perf.stored to
            com.fasterxml.jackson.databind;
    opens io.verbs4j.perf.report to
            com.fasterxml.jackson.databind;
    opens io.verbs4j.perf.result to
            com.fasterxml.jackson.databind;
    opens io.verbs4j.perf.support to
            com.fasterxml.jackson.databind;
    opens io.verbs4j.perf.verify to
            com.fasterxml.jackson.databind;
}
