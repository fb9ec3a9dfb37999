package io.verbs4j.bench;

import io.verbs4j.testing.Output;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.Project;
import java.util.Map;
import java.util.stream.Stream;

final class BenchmarksJar {
    private BenchmarksJar() {}

    static Output run(Map<String, String> environment, Object... arguments) {
        Stream<Object> java = Stream.of(Project.java(), "-jar", Project.file("jmh-bench/target/benchmarks.jar"));
        return Program.run(
                environment,
                Stream.concat(java, Stream.of(arguments)).map(Object::toString).toArray(String[]::new));
    }
}
