package io.verbs4j.check.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.tools.support.OutputFile;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoredChecksTest {
    private static final long START = 1_800_000_000;
    private static final Instant NOW = Instant.ofEpochSecond(START + 60);

    @TempDir
    Path directory;

    private void store(String name, int status, long start) {
        new OutputFile(directory.resolve(name))
                .replace("""
            verbs4j_check_exit_status{command="fabric"} %d
            verbs4j_check_start_timestamp_seconds{command="fabric"} %d
            """.formatted(status, start).getBytes(StandardCharsets.UTF_8));
    }

    @Test
    void followsAFileThatIsReplacedGrowsOldAndIsDeleted() throws IOException {
        StoredChecks checks = new StoredChecks(directory);
        store("nightly.prom", 2, START);
        assertThat(checks.read(NOW)).containsExactly(new StoredCheck("nightly", false, 2, START));

        store("nightly.prom", 0, START);
        assertThat(checks.read(NOW)).containsExactly(new StoredCheck("nightly", false, 0, START));
        assertThat(checks.read(NOW.plus(Duration.ofDays(30)))).isEmpty();

        Files.delete(directory.resolve("nightly.prom"));
        assertThat(checks.read(NOW)).isEmpty();
    }

    @Test
    void leavesOutWhatIsNoCheckOrComesFromTheFuture() throws IOException {
        store("good.prom", 1, START);
        store("future.prom", 0, START + 86_400);
        store(".prom", 0, START);
        store("other.txt", 0, START);
        Files.write(directory.resolve("binary.prom"), new byte[] {-1, -2});
        Files.createDirectory(directory.resolve("directory.prom"));

        assertThat(new StoredChecks(directory).read(NOW))
                .extracting(StoredCheck::name)
                .containsExactly("good");
    }

    @Test
    void doctorsResultIsAboutThisHost() throws IOException {
        store("hourly.prom", 1, START);
        Path file = directory.resolve("hourly.prom");
        Files.writeString(file, Files.readString(file).replace("fabric", "doctor"));

        assertThat(new StoredChecks(directory).read(NOW)).containsExactly(new StoredCheck("hourly", true, 1, START));
    }

    @Test
    void keepsTheFailedAndTheLatestOfTooMany() {
        store("failed.prom", 1, START);
        for (int index = 10; index < 50; index++) {
            store(index + ".prom", 0, START + index);
        }

        assertThat(new StoredChecks(directory).read(NOW))
                .extracting(StoredCheck::name)
                .hasSize(32)
                .contains("49", "failed")
                .doesNotContain("10");
    }
}
