package io.verbs4j.perf.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.ExitStatus;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What {@code doctor}, {@code verify} and {@code fabric} have in common as a result.
 *
 * @param verdict the last line of the output, or why nothing could be checked
 * @param inventories by the host's name
 * @param badNodes the hosts to drain, which only {@code fabric} can tell
 */
public record CheckSummary(
        ExitStatus status,
        String verdict,
        List<Check> checks,
        Map<String, Inventory> inventories,
        List<DeviceFigures> figures,
        List<String> badNodes) {
    /** A finding, and where it applies. The host and the device are empty where it is not about one. */
    public record Check(String host, String device, Finding finding) {}

    /** What one device reached. A figure that was not measured is 0. */
    public record DeviceFigures(
            String host, String device, double writeGbps, double readGbps, double writeUsec, double readUsec) {
        /** Keeps the better of each figure, since a poor one may be the partner's fault. */
        public DeviceFigures best(DeviceFigures other) {
            return new DeviceFigures(
                    host,
                    device,
                    Math.max(writeGbps, other.writeGbps),
                    Math.max(readGbps, other.readGbps),
                    lowest(writeUsec, other.writeUsec),
                    lowest(readUsec, other.readUsec));
        }

        private static double lowest(double one, double other) {
            return one == 0 || other == 0 ? one + other : Math.min(one, other);
        }
    }

    public static CheckSummary notChecked(String cause) {
        return new CheckSummary(ExitStatus.NOT_CHECKED, cause, List.of(), Map.of(), List.of(), List.of());
    }

    /** Returns the file of {@code --bad-nodes}, which has one host on each line. */
    public byte[] badNodesText() {
        return badNodes.stream()
                .map(host -> host + "\n")
                .collect(Collectors.joining())
                .getBytes(UTF_8);
    }
}
