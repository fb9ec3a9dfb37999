package io.verbs4j.tools.host;

import java.util.Map;
import java.util.Optional;

/**
 * What an Elastic Fabric Adapter (EFA) can do. The components are its keys in JSON.
 *
 * @param instanceGbps the bandwidth that AWS gives all devices of this type of instance together, or 0 if the type is unknown
 * @param devices how many devices share it on a fully equipped instance, or 0 if the type is unknown
 */
public record EfaInfo(boolean reads, boolean writes, double instanceGbps, int devices) {
    /** The smallest types of instance with an EFA have this bandwidth. */
    public static final double LEAST_GBPS = 25;

    public static final String OPEN_THE_GROUP =
            "Give the group an inbound and an outbound rule for all traffic, each with the group's own ID.";

    /** The marks count on only this part of AWS's figures, which include headers and which nobody guarantees. */
    private static final double PAYLOAD_SHARE = 0.8;

    private record Type(double gbps, int devices) {}

    /** These come from AWS's EC2 User Guide. The keys are patterns. A device's own rate says nothing of its instance's limit. */
    private static final Map<String, Type> TYPES = Map.ofEntries(
            Map.entry("(p3dn.24|p5.4|g5.48|g6.48|g6e.12|hpc6a.48|c5n.18|c6gn.16)xlarge|c5n.metal", new Type(100, 1)),
            Map.entry("(trn2.3|c7gn.16|hpc7g.[0-9]+)xlarge", new Type(200, 1)),
            Map.entry("(g6e.24|hpc6id.32|c6in.32)xlarge", new Type(200, 2)),
            Map.entry("hpc[78]a.[0-9]+xlarge", new Type(300, 2)),
            Map.entry("(p4de?.24|dl1.24|g6e.48)xlarge", new Type(400, 4)),
            Map.entry("trn1.32xlarge", new Type(800, 8)),
            Map.entry("(trn1n.32|p6e-gb200.36)xlarge", new Type(1600, 16)),
            Map.entry("p5e?.48xlarge", new Type(3200, 32)),
            Map.entry("(p5en|trn2u?).48xlarge", new Type(3200, 16)),
            Map.entry("p6-b200.48xlarge", new Type(3200, 8)),
            Map.entry("p6-b300.48xlarge", new Type(6400, 16)));

    /** The type of instance is the machine's product name. */
    public static EfaInfo of(boolean reads, boolean writes, String instanceType) {
        Optional<Type> type = TYPES.entrySet().stream()
                .filter(each -> instanceType.matches(each.getKey()))
                .map(Map.Entry::getValue)
                .findFirst();
        return new EfaInfo(
                reads,
                writes,
                type.map(Type::gbps).orElse(0.0),
                type.map(Type::devices).orElse(0));
    }

    public boolean knowsBandwidth() {
        return instanceGbps > 0 && devices > 0;
    }

    /** Returns the payload that all of the instance's devices should carry together. */
    public double instanceDataRate() {
        return PAYLOAD_SHARE * (knowsBandwidth() ? instanceGbps : LEAST_GBPS);
    }

    /** Returns the payload that one device with this rate should carry alone. */
    double dataRate(double rate) {
        return Math.min(PAYLOAD_SHARE * rate, instanceDataRate() / Math.max(1, devices));
    }

    /** Returns a text such as "sends and reads". */
    public String describeOperations() {
        return writes ? "sends, reads and writes" : reads ? "sends and reads" : "only sends";
    }
}
