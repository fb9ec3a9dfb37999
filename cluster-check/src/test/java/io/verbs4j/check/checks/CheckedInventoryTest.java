package io.verbs4j.check.checks;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.check.baseline.MadeUpHosts;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.Linux;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.host.Selection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckedInventoryTest {
    @TempDir
    Path sys;

    @ParameterizedTest
    @CsvSource({"3, false", "4, true", "1, true"})
    void anUncabledPortStaysASpareAcrossAReloadUnlessItHasLostAnotherLink(long downs, boolean hadLink)
            throws IOException {
        Files.createDirectories(Linux.rdmaDevices(sys).resolve("mlx5_0"));
        Inventory host = MadeUpHosts.host(1, cards -> {
            cards.getFirst().state = PortInfo.DOWN;
            cards.getFirst().hadLink = true;
            cards.getFirst().counters = Map.of("link_downed", downs);
        });
        LinkDowns before = new LinkDowns("before the reload", Map.of("link_downed", 3L));
        MonitorState state = MonitorState.EMPTY.with(
                host.ports().getFirst(), known -> known.with(before).asUncabled(true));

        assertThat(CheckedInventory.of(host, state, sys, Selection.ALL)
                        .ports()
                        .getFirst()
                        .hadLink())
                .isEqualTo(hadLink);
    }
}
