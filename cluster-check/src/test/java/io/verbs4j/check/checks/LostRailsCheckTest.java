package io.verbs4j.check.checks;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.check.baseline.MadeUpHosts;
import io.verbs4j.check.model.Finding;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.Linux;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.host.Selection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The monitor has seen three cards, a to c, of which the last is a front-end card. */
class LostRailsCheckTest {
    private static final Instant NOW = Instant.ofEpochSecond(10_000);

    @TempDir
    Path root;

    private final List<MadeUpHosts.Card> cards = new ArrayList<>();
    private Selection selection = Selection.ALL;

    /** The file is a sample of version 1, which every later release must read. */
    private void remember(boolean sameBoot, long goneSince) throws IOException {
        Files.writeString(MonitorState.fileIn(root), """
            {"format_version": 1, "boot": "%s",
             "cards": [
              {"device": "mlx5_0", "guid": "a", "pci": "0000:10:00.0", "rail": true, "gone_since": 0, "vanished": false},
              {"device": "mlx5_1", "guid": "b", "pci": "0000:10:00.1", "rail": true, "gone_since": %d, "vanished": false},
              {"device": "mlx5_2", "guid": "c", "pci": "0000:20:00.0", "rail": false, "gone_since": 0, "vanished": false}],
             "ports": [
              {"device": "mlx5_0", "port": 1, "best_gbps": 400.0, "downs": [], "brief_downs": [], "failures": [], "link_downs": null},
              {"device": "mlx5_1", "port": 1, "best_gbps": 400.0, "downs": [9000], "brief_downs": [], "failures": [],
               "link_downs": {"epoch": "x/7", "counters": {"link_downed": 4}}},
              {"device": "mlx5_2", "port": 1, "best_gbps": 100.0, "downs": [], "brief_downs": [], "failures": []}]}
            """.formatted(sameBoot ? Linux.bootId() : "earlier", goneSince));
    }

    private Path function(String address) throws IOException {
        Path function = Files.createDirectories(root.resolve("sys/devices/pci0000:00/0000:" + address));
        Files.createSymbolicLink(
                Files.createDirectories(root.resolve("sys/bus/pci/devices")).resolve("0000:" + address), function);
        return function;
    }

    /** Each is written as GUID@ADDRESS. The kernel numbers them in order. */
    private void plugIn(String all) throws IOException {
        for (String each : all.split(" ", -1)) {
            MadeUpHosts.Card card = new MadeUpHosts.Card(cards.size());
            Path device = Files.createDirectories(root.resolve("sys/class/infiniband/" + card.device));
            Files.writeString(device.resolve("node_guid"), each.substring(0, 1));
            Files.createSymbolicLink(device.resolve("device"), function(each.substring(2)));
            cards.add(card);
        }
    }

    private Host host(Inventory inventory) {
        return new Host(
                root.resolve("sys"),
                inventory,
                Host.Demands.of(selection),
                Remembered.read(root, root.resolve("sys"), NOW));
    }

    private HostCheck check() {
        return new LostRailsCheck();
    }

    private static String describe(List<Finding> findings) {
        return String.join(
                "; ",
                findings.stream()
                        .map(each -> each.subject().device() + " " + each.action())
                        .toList());
    }

    private String doctor() {
        return describe(check().examine(host(MadeUpHosts.host(cards))));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    Nothing has changed          | true  | a@10:00.0 b@10:00.1 c@20:00.0 | ''                         | ''
    It vanished                  | true  | a@10:00.0                     | mlx5_1 DRAIN               | mlx5_1 DRAIN
    It may have been taken out   | false | a@10:00.0                     | mlx5_1 REPAIR              | mlx5_1 DRAIN
    The next card has its name   | false | a@10:00.0 c@20:00.0           | mlx5_1@0000:10:00.1 REPAIR | mlx5_1@0000:10:00.1 DRAIN
    The front-end card is gone   | true  | a@10:00.0 b@10:00.1           | ''                         | ''
    It was moved                 | false | a@10:00.0 c@20:00.0 b@30:00.0 | ''                         | ''
    It was replaced              | false | a@10:00.0 d@10:00.1 c@20:00.0 | ''                         | ''
    The disk is in another host  | false | e@10:00.0                     | ''                         | ''
    """)
    void findsALostCardWhateverTheOthersAreCalled(
            String story, boolean sameBoot, String present, String alone, String amongOthers) throws IOException {
        remember(sameBoot, 0);
        plugIn(present);

        assertThat(doctor()).as(story).isEqualTo(alone);
        assertThat(describe(check().examineBeforeTests(host(MadeUpHosts.host(cards)))))
                .isEqualTo(amongOthers);
        assertThat(check().examineBeforeTests(Host.of(MadeUpHosts.host(cards)))).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    Its driver has given up      | 9000 | power      | mlx5_core | mlx5_1 DRAIN
    Its driver may be reloading  | 9950 | power      | mlx5_core | mlx5_1 REPAIR
    Another namespace has it     | 9000 | infiniband | mlx5_core | ''
    It is a member of a bond     | 9000 | net        | mlx5_core | ''
    A virtual machine has it     | 9000 | power      | vfio-pci  | ''
    """)
    void aCardThatIsStillOnTheBusMayServeElsewhere(
            String story, long goneSince, String directory, String driver, String expected) throws IOException {
        remember(true, goneSince);
        plugIn("a@10:00.0");
        Path function = function("10:00.1");
        Files.createDirectory(function.resolve(directory));
        Files.writeString(function.resolve("uevent"), "DRIVER=" + driver + "\nPCI_CLASS=20700\n");

        assertThat(doctor()).as(story).isEqualTo(expected);
    }

    @Test
    void aCardThatIsLeftOutIsNotMissed() throws IOException {
        remember(true, 0);
        plugIn("a@10:00.0");
        selection = new Selection(List.of(), List.of("mlx5_1"));

        assertThat(doctor()).isEmpty();
    }

    @Test
    void aRailThatIsDownOrSlowerSinceABootFailsButDrainsNothing() throws IOException {
        remember(false, 0);
        plugIn("a@10:00.0 b@10:00.1 c@20:00.0");
        cards.getFirst().lanes = 2;
        cards.get(1).state = PortInfo.DOWN;
        cards.getLast().state = PortInfo.DOWN;

        assertThat(doctor()).isEqualTo("mlx5_0 REPAIR; mlx5_1 REPAIR");
    }

    @Test
    void aRailThatHasFailedForBeingDownGetsNoWarningBesideThat() throws IOException {
        remember(false, 0);
        plugIn("a@10:00.0 b@10:00.1 c@20:00.0");
        cards.get(1).state = PortInfo.DOWN;
        cards.getLast().state = PortInfo.DOWN;
        Host host = host(MadeUpHosts.host(cards));
        host.findings.addAll(check().examine(host));

        assertThat(new PortStateCheck().examine(host))
                .filteredOn(finding -> finding.status() == Finding.Status.WARN)
                .extracting(finding -> finding.subject().device())
                .containsExactly("mlx5_2");
    }

    @Test
    void aRailThatCannotBeOpenedFailsOnlyWhereItsNodeIsGiven() throws IOException {
        remember(true, 0);
        plugIn("a@10:00.0 b@10:00.1");
        Files.writeString(
                Files.createDirectories(root.resolve("sys/class/infiniband_verbs/uverbs1"))
                        .resolve("ibdev"),
                "mlx5_1\n");
        Host host = host(new Inventory(
                Inventory.KIND,
                1,
                List.of(cards.getFirst().port()),
                List.of(new Inventory.Unusable("mlx5_1", "Input/output error", false)),
                "",
                "",
                "",
                List.of()));

        assertThat(check().examine(host)).isEmpty();
        Files.createFile(Files.createDirectories(root.resolve("dev/infiniband")).resolve("uverbs1"));
        assertThat(describe(check().examine(host))).isEqualTo("mlx5_1 REPAIR");
    }

    @ParameterizedTest
    @CsvSource({"a@10:00.0 c@20:00.0 b@30:00.0, mlx5_2 REPAIR", "a@10:00.0 d@10:00.1, ''"})
    void aFlapFollowsItsCardAndNotItsNameOrSlot(String present, String expected) throws IOException {
        remember(false, 0);
        plugIn(present);

        assertThat(describe(new RecentEventsCheck().examine(host(MadeUpHosts.host(cards)))))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"x/7, link_downed, 6, 2", "x/8, link_downed, 6, 0", "x/7, link_downed, 1, 0", "x/7, other, 6, 0"})
    void onlyACounterThatHasGrownUnderTheSameDriverShowsUnseenFlaps(String epoch, String name, long count, long unseen)
            throws IOException {
        remember(true, 0);
        KnownPort port = MonitorState.read(root).ports().get(1);
        LinkDowns reading = new LinkDowns(epoch, Map.of(name, count));

        assertThat(port.downsUntil(reading)).isEqualTo(unseen);
        assertThat(port.withDown(NOW).downsUntil(reading)).isEqualTo(Math.max(0, unseen - 1));
        assertThat(port.withUnseenDowns(3, NOW).downs()).containsExactly(9000L, 10_000L, 10_000L, 10_000L);
    }
}
