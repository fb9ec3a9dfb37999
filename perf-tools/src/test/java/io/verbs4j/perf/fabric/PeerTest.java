package io.verbs4j.perf.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PeerTest {
    @TempDir
    Path directory;

    private List<Peer> parse(String text) throws IOException {
        return Peer.parse(Files.writeString(directory.resolve("hosts"), text).toString(), 9);
    }

    @Test
    void readsAFileAsPeopleTypeIt() throws IOException {
        assertThat(
                        parse(
                                "\ufeff# rack 1\r\nA slots=8\r\n\r\n\tb:7  # spare\r\nn[09-10] slots = 2 max_slots=4\n[::1]:5\nfd00::2"))
                .containsExactly(
                        new Peer("a", 9),
                        new Peer("b", 7),
                        new Peer("n09", 9),
                        new Peer("n10", 9),
                        new Peer("::1", 5),
                        new Peer("fd00::2", 9));
    }

    @ParameterizedTest
    @ValueSource(strings = {"A", "a:9", "b c", "b:0", "b:65536", "b:", "n[3-1]", "$(b)"})
    void namesTheLineOfADuplicateOrAMistake(String line) {
        assertThatThrownBy(() -> parse("a\n\n" + line)).hasMessageContaining("hosts, line 3: ");
    }

    @Test
    void readsAListAndNeedsTwoHosts() {
        assertThat(Peer.parse("a, b:7", 9)).containsExactly(new Peer("a", 9), new Peer("b", 7));
        assertThatThrownBy(() -> Peer.parse("hosts.txt", 9)).hasMessageContaining("a file that exists");
    }

    @ParameterizedTest
    @ValueSource(strings = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID", "JOB_COMPLETION_INDEX"})
    void takesTheRankFromTheLauncherUnlessGiven(String variable) {
        assertThat(Rank.of(null, Map.of(variable, "2"), 4)).isEqualTo(2);
        assertThat(Rank.of(1, Map.of(variable, "2"), 4)).isOne();
        assertThatThrownBy(() -> Rank.of(null, Map.of(variable, "4"), 4)).hasMessageContaining(variable);
    }
}
