package io.verbs4j.check.checks;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.check.baseline.MadeUpHosts;
import io.verbs4j.check.model.Finding;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PcieErrorsCheckTest {
    @TempDir
    Path sys;

    private Path bridge;
    private Path card;
    private Host host;

    /** The second device is a virtual function of the first. */
    @BeforeEach
    void build() throws IOException {
        bridge = sys.resolve("devices/pci0000:37/0000:37:01.0");
        card = Files.createDirectories(bridge.resolve("0000:38:00.0"));
        Path function = Files.createDirectories(bridge.resolve("0000:38:00.2"));
        Files.createSymbolicLink(function.resolve("physfn"), card);
        Files.createSymbolicLink(
                Files.createDirectories(sys.resolve("class/infiniband/mlx5_0")).resolve("device"), card);
        Files.createSymbolicLink(
                Files.createDirectories(sys.resolve("class/infiniband/mlx5_1")).resolve("device"), function);
        host = new Host(sys, MadeUpHosts.host(MadeUpHosts.cards(2)), Host.Demands.NONE, Remembered.NOTHING);
    }

    private static void count(Path device, int correctable, int nonfatal, int fatal) throws IOException {
        Files.writeString(
                device.resolve("aer_dev_correctable"),
                "RxErr %d\nBadTLP 0\nTOTAL_ERR_COR %1$d\n".formatted(correctable));
        Files.writeString(
                device.resolve("aer_dev_nonfatal"), "CmpltTO %d\nTOTAL_ERR_NONFATAL %1$d\n".formatted(nonfatal));
        Files.writeString(device.resolve("aer_dev_fatal"), "DLP %d\nTOTAL_ERR_FATAL %1$d\n".formatted(fatal));
    }

    @Test
    void saysNothingWhereTheKernelCountsNothing() {
        assertThat(new PcieErrorsCheck().examine(host)).isEmpty();
    }

    @Test
    void correctedErrorsOfBothEndsAreOnlyShown() throws IOException {
        count(card, 3, 0, 0);
        count(bridge, 4, 0, 0);

        assertThat(new PcieErrorsCheck().examine(host))
                .extracting(Finding::line)
                .hasSize(2)
                .allMatch(line -> line.startsWith("PASS") && line.endsWith("[correctable=7, fatal=0, nonfatal=0]"));
        assertThat(HostChecks.examineBeforeTests(host)).isEmpty();
    }

    @Test
    void anUncorrectedErrorAtTheBridgeWarnsInEveryCommand() throws IOException {
        count(card, 0, 0, 0);
        count(bridge, 0, 2, 1);

        assertThat(HostChecks.examineBeforeTests(host))
                .extracting(
                        finding -> finding.status() + " " + finding.subject().name() + " " + finding.values())
                .containsExactly(
                        "WARN mlx5_0 {correctable=0, fatal=1, nonfatal=2}",
                        "WARN mlx5_1 {correctable=0, fatal=1, nonfatal=2}");
    }
}
