package io.verbs4j.perf;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.verbs4j.perf.support.Documents;
import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Output;
import io.verbs4j.testing.Rdma;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The jar of the last release, which {@code VERBS4J_RELEASED_JAR} names, against this one in both roles. */
@Mlx5Rig.Required
class ReleasedJarTest {
    private static final String REACHABLE_MARK = " --seconds 1 --min-gbps 0.001";
    private static final String UNREACHABLE_MARK = " --seconds 1 --min-gbps 100000";

    private final Runner released = Runner.ofJar(Path.of(Objects.requireNonNull(
            System.getenv("VERBS4J_RELEASED_JAR"),
            "Set VERBS4J_RELEASED_JAR to the verbs4j.jar of the last release, or run this through scripts/test.")));
    private final Runner current = Runner.inProcess();

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"ib-write-bw -n 100 -q 2 --data_validation", "ib-send-lat -n 100"})
    void aToolWorksInBothRoles(String command) {
        String client = command + " " + Pair.LOOPBACK;
        List<Pair> pairs =
                List.of(Pair.run(released, command, current, client), Pair.run(current, command, released, client));

        assertThat(pairs).allSatisfy(pair -> {
            assertThat(pair.requireSuccess().server().rows()).hasSize(1);
            assertThat(pair.client().rows()).hasSize(1);
        });
    }

    @Test
    void verifyPassesInBothRolesAndWritesTheSameKeys() throws IOException {
        Pair releasedServes = verify(released, current).requireSuccess();
        Pair currentServes = verify(current, released).requireSuccess();

        assertThat(layout(currentServes.server().out()))
                .contains("write_gbps 0.000000", "read_usec 0.000000", "findings [ { status")
                .isEqualTo(layout(releasedServes.server().out()));
        assertThat(layout(releasedServes.client().out()))
                .isEqualTo(layout(currentServes.client().out()));
    }

    @Test
    void aVerifyThatCannotStartWritesTheSameBytes() {
        String command = "verify --json -d absent";

        assertThat(current.run(command).out())
                .contains("\"start\"")
                .isEqualTo(released.run(command).out());
    }

    private static Pair verify(Runner server, Runner client) {
        String command = "verify --json" + REACHABLE_MARK + " -d ";
        return Pair.run(server, command + Rdma.peerDevice(), client, command + Rdma.device() + " " + Pair.LOOPBACK);
    }

    @Test
    void fabricPassesWithEitherAsRankZeroAndWritesTheSameKeys() throws IOException {
        String ours = fabric(REACHABLE_MARK, 2, 0, current, released);
        String theirs = fabric(REACHABLE_MARK, 2, 0, released, current);

        assertThat(layout(ours)).contains("write_gbps 0.0000 ", "complete true").isEqualTo(layout(theirs));
    }

    /** Three ranks fail each other and the fourth never joins, so every list of the file has entries. */
    @Test
    @Tag("slow")
    void aFailedFabricWritesTheSameKeys() throws IOException {
        String ours = fabric(UNREACHABLE_MARK + " --wait 8", 4, 1, current, released, released);
        String theirs = fabric(UNREACHABLE_MARK + " --wait 8", 4, 1, released, current, current);

        assertThat(layout(ours))
                .contains("absent [ { rank", "suspects [ { rank")
                .isEqualTo(layout(theirs));
    }

    /** Runs the first ranks of so many hosts, requires this exit status of each, and returns rank 0's file. */
    private String fabric(String options, int hosts, int status, Runner... ranks) throws IOException {
        Path file = directory.resolve("fabric.json");
        String peers = Stream.generate(() -> Pair.LOOPBACK + ":" + Pair.freePort())
                .distinct()
                .limit(hosts)
                .collect(Collectors.joining(","));
        String command = "fabric --peers " + peers + " --json " + file + " -d " + Rdma.device() + options;
        List<Runner.Running> running = new ArrayList<>();
        try {
            for (int rank = 0; rank < ranks.length; rank++) {
                running.add(ranks[rank].start(command + " --rank " + rank));
            }
            for (Runner.Running rank : running) {
                Output output = rank.finish();
                assertThat(output.status()).as("%s", output).isEqualTo(status);
            }
        } finally {
            running.forEach(Runner.Running::close);
        }
        return Files.readString(file);
    }

    /** Returns a document's keys in their order, with its nesting, its booleans, and its numbers' formats. */
    private static String layout(String document) throws IOException {
        StringJoiner layout = new StringJoiner(" ");
        try (JsonParser json = Documents.MAPPER.createParser(document)) {
            for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
                layout.add(
                        switch (token) {
                            case VALUE_STRING -> "text";
                            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT ->
                                json.getText().replaceAll("[0-9]", "0").replaceFirst("0+", "0");
                            default -> json.getText();
                        });
            }
        }
        // A busy machine adds warnings, so a list of findings counts as one.
        return layout.toString().replaceAll("(\\{ status text check text detail text } )+", "$1");
    }
}
