import org.jspecify.annotations.NullMarked;

/** The command-line tools. Their interface is their flags and their output; no class is exported. */
@NullMarked
module io.verbs4j.perf {
    requires static org.jspecify;
    requires io.verbs4j.cm;
    requires com.fasterxml.jackson.databind;
    requires info.picocli;
    requires jdk.net;
    requires HdrHistogram;
}
