package io.verbs4j.tools.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PortCountersTest {
    @Test
    void aPodReadsTheHostsCountersOnlyOfTheSameCard(@TempDir Path root) throws IOException {
        Path own = Files.createDirectories(root.resolve("sys/class/infiniband/mlx5_0"));
        Path hosts = root.resolve("host/class/infiniband/mlx5_0");
        Files.writeString(
                Files.createDirectories(hosts.resolve("ports/1/counters")).resolve("symbol_error"), "7\n");
        Files.writeString(
                Files.createDirectories(hosts.resolve("device/net/ens1/statistics"))
                        .resolve("rx_crc_errors"),
                "9\n");
        Files.writeString(hosts.resolve("node_guid"), "a\n");

        Files.writeString(own.resolve("node_guid"), "a\n");
        assertThat(PortCounters.of(root.resolve("sys"), root.resolve("host"), "mlx5_0", 1)
                        .read())
                .isEqualTo(Map.of("symbol_error", 7L, "rx_crc_errors", 9L));
        Files.writeString(own.resolve("node_guid"), "b\n");
        assertThat(PortCounters.of(root.resolve("sys"), root.resolve("host"), "mlx5_0", 1)
                        .read())
                .isEmpty();
    }

    @Test
    void anInterfaceCountsLostLinksOnlyIfItIsAnEthernetCardsOnlyOne(@TempDir Path device) throws IOException {
        Files.writeString(
                Files.createDirectories(device.resolve("device/net/ens1")).resolve("carrier_down_count"), "3\n");
        PortCounters counters = new PortCounters(device.resolve("ports/1"), true);
        Map<String, Long> all = Map.of("link_downed", 2L, "link_error_recovery", 9L);

        assertThat(counters.linkDowns(all, true)).isEqualTo(Map.of("link_downed", 2L, "carrier_down_count", 3L));
        assertThat(counters.linkDowns(all, false)).containsOnlyKeys("link_downed");
        Files.createDirectory(device.resolve("device/net/ens1_0"));
        assertThat(counters.linkDowns(all, true)).containsOnlyKeys("link_downed");
    }

    @Test
    void showsOnlyTroubleThatGrew(@TempDir Path port) throws IOException {
        Path directory = Files.createDirectory(port.resolve("hw_counters"));
        List<String> names = List.of("ack_deferred", "sent_pkts", "symbol_error", "packet_seq_err");
        for (String name : names) {
            Files.writeString(directory.resolve(name), "5\n");
        }
        PortCounters counters = new PortCounters(port, false);
        Map<String, Long> before = counters.read();
        for (String name : names.subList(0, 3)) {
            Files.writeString(directory.resolve(name), "7\n");
        }

        assertThat(PortCounters.growth(before, counters.read())).isEqualTo(Map.of("symbol_error", 2L));
    }
}
