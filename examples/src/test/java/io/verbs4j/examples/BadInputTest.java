package io.verbs4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.Output;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The jar itself: each mistake gets a message and exit status 1. */
class BadInputTest {
    private static Output run(Map<String, String> environment, String line) {
        List<String> command = new ArrayList<>(List.of(
                Project.java(),
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                Project.file("examples/target/examples.jar").toString()));
        command.addAll(List.of(("io.verbs4j.examples." + line).split(" ")));
        Output output = Program.run(environment, command.toArray(String[]::new));
        assertThat(output.status()).isOne();
        assertThat(output.err()).doesNotContain("\tat ");
        return output;
    }

    @ParameterizedTest
    @CsvSource({
        "RcPingPong -s 0, -s takes a number", "RcPingPong -z, -z is not an option",
                "RcPingPong -d absent, no RDMA device named",
        "RPing -c, server's address", "FileServer /, not a file", "FileClient host, too few"
    })
    void mistake(String line, String message) {
        assertThat(run(Map.of(), line).err()).contains(message);
    }

    @Test
    void missingLibrdmacmNamesItsPackage(@TempDir Path broken) throws IOException {
        Files.createFile(broken.resolve("librdmacm.so.1"));
        assertThat(run(Map.of("LD_LIBRARY_PATH", broken.toString()), "RPing -s").err())
                .contains("Install librdmacm1");
    }
}
