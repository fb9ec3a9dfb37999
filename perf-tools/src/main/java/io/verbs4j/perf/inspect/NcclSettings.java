package io.verbs4j.perf.inspect;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.verbs4j.perf.host.PortView;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The environment variables that make NCCL use the fastest working ports. Their names are also the keys in JSON.
 *
 * @param hca the ports; null if none works
 * @param gidIndex the GID index of the RoCE ports; null unless there are some and they all have the same
 */
public record NcclSettings(
        @JsonProperty(HCA) @Nullable String hca,
        @JsonProperty(GID_INDEX) @Nullable String gidIndex) {
    static final String HCA = "NCCL_IB_HCA";
    static final String GID_INDEX = "NCCL_IB_GID_INDEX";

    static NcclSettings of(List<PortView> workingPorts) {
        if (workingPorts.isEmpty()) {
            return new NcclSettings(null, null);
        }
        double topRate = workingPorts.stream()
                .mapToDouble(port -> port.link().gigabitsPerSecond())
                .max()
                .orElseThrow();
        // A slower port usually belongs to the management network.
        List<PortView> fastest = workingPorts.stream()
                .filter(port -> port.link().gigabitsPerSecond() == topRate)
                .toList();
        // The leading = asks NCCL for exact names. Without it, mlx5_1 would match mlx5_10 too.
        String hca = fastest.stream()
                .map(port -> port.device() + ":" + port.number())
                .collect(Collectors.joining(",", "=", ""));
        List<Integer> indices = fastest.stream()
                .filter(PortView::isEthernet)
                .map(port -> port.preferred().orElseThrow().index())
                .distinct()
                .toList();
        return new NcclSettings(hca, indices.size() == 1 ? indices.getFirst().toString() : null);
    }
}
