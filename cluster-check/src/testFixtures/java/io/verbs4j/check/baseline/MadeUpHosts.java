package io.verbs4j.check.baseline;

import io.verbs4j.tools.host.GidInfo;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PcieLink;
import io.verbs4j.tools.host.PortInfo;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Inventories for tests of the judges. */
public final class MadeUpHosts {
    private MadeUpHosts() {}

    /** A ConnectX-7 on InfiniBand, whose name and PCI address follow from its number. */
    public static final class Card {
        public String device;
        public String pci;
        public String guid = "";
        public String state = PortInfo.ACTIVE;
        public String model = "MT4129";
        public String firmware = "28.39.1002";
        public String speed = "NDR";
        public double laneGbps = 100;
        public int lanes = 4;
        public int mtu = 4096;
        public double pcieSpeed = 32;
        public int pcieWidth = 16;
        public int pcieMaxWidth = 16;
        public String board = "";
        public String rootPort = "";
        public String parent = "";
        public PcieLink.Bridge narrowest;
        public boolean ethernet;
        public Map<String, Long> counters = Map.of();
        public boolean countersHidden;
        public boolean hadLink;
        public boolean defaultRoute;
        public boolean besideGpu;

        public Card(int number) {
            device = "mlx5_" + number;
            pci = "0000:%02x:00.0".formatted(16 + 8 * number);
        }

        public PortInfo port() {
            return new PortInfo(
                    device,
                    1,
                    guid,
                    firmware,
                    state,
                    ethernet ? PortInfo.ETHERNET : PortInfo.INFINIBAND,
                    lanes * laneGbps,
                    1,
                    mtu,
                    List.of(),
                    "",
                    0,
                    ethernet
                            ? List.of(new GidInfo(3, GidInfo.ROCE_V2, "198.18.0.1", "eth0", true, true, ""))
                            : List.of(),
                    model,
                    board,
                    guid,
                    "",
                    lanes,
                    speed,
                    1,
                    List.of(),
                    new PcieLink(
                            pci,
                            pcieSpeed,
                            pcieWidth,
                            32,
                            pcieMaxWidth,
                            rootPort.isEmpty() ? pci : rootPort,
                            0,
                            narrowest,
                            parent),
                    null,
                    false,
                    counters,
                    countersHidden,
                    hadLink,
                    defaultRoute,
                    besideGpu,
                    "mlx5_core 24.10",
                    null);
        }
    }

    public static List<Card> cards(int count) {
        return IntStream.range(0, count).mapToObj(Card::new).collect(Collectors.toList());
    }

    public static Inventory host(List<Card> cards) {
        return host("", "", cards);
    }

    public static Inventory host(String name, String machine, List<Card> cards) {
        return new Inventory(
                Inventory.KIND,
                1,
                cards.stream().map(Card::port).toList(),
                List.of(),
                "",
                name.isEmpty() ? "host" : name,
                machine,
                List.of());
    }

    public static Inventory host(int ports, Consumer<List<Card>> change) {
        List<Card> cards = cards(ports);
        change.accept(cards);
        return host(cards);
    }
}
