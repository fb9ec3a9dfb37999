package io.verbs4j.perf.host;

import io.verbs4j.Device;
import io.verbs4j.LibraryUnavailableException;
import io.verbs4j.VerbsException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * The RDMA devices that this process can see.
 *
 * @param unusable why each device that shows but cannot be opened cannot
 * @param problem why there is no usable device; empty if there is one
 */
public record Inventory(List<PortView> ports, Map<String, String> unusable, boolean hasLibrary, String problem) {
    public static Inventory take(Path sys) {
        TreeSet<String> names = new TreeSet<>(Comparator.comparing(Inventory::padded));
        names.addAll(Linux.list(sys.resolve("class/infiniband")));
        List<PortView> ports = new ArrayList<>();
        Map<String, String> unusable = new LinkedHashMap<>();
        try {
            names.addAll(Device.names());
            for (String name : names) {
                try (Device device = Device.open(name)) {
                    for (int number = 1; number <= device.attributes().portCount(); number++) {
                        ports.add(PortView.of(device.port(number), sys));
                    }
                } catch (VerbsException failure) {
                    unusable.put(name, String.valueOf(failure.getMessage()));
                }
            }
            if (names.isEmpty()) {
                Device.openFirst().close(); // throws the reason why there is none
            }
            return new Inventory(ports, unusable, true, ports.isEmpty() ? "No RDMA device can be opened here." : "");
        } catch (VerbsException failure) {
            names.forEach(name -> unusable.put(name, "The kernel has it, but libibverbs does not work here."));
            return new Inventory(
                    List.of(),
                    unusable,
                    !(failure instanceof LibraryUnavailableException),
                    String.valueOf(failure.getMessage()));
        }
    }

    /** Sorts mlx5_2 before mlx5_10. */
    private static String padded(String name) {
        return Pattern.compile("[0-9]+")
                        .matcher(name)
                        .replaceAll(digits ->
                                "0".repeat(Math.max(0, 8 - digits.group().length())) + digits.group())
                + name;
    }

    public List<PortView> active() {
        return ports.stream().filter(PortView::isActive).toList();
    }
}
