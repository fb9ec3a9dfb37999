package io.verbs4j.perf.session;

import io.verbs4j.DeviceAttributes;
import io.verbs4j.Port;
import io.verbs4j.perf.link.Route;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.perf.protocol.Introduction;
import io.verbs4j.perf.protocol.Version;
import java.util.Optional;
import java.util.regex.Pattern;

/** Finds the differences between the two ends that the test cannot remove, and that may break it or skew its figures. */
final class PeerWarnings {
    private static final int CONNECTX_8_PART = 4131;

    /** A virtual function has one part number for all models, so only its firmware tells. ConnectX-8's is 40.x. */
    private static final Pattern CONNECTX_8_FIRMWARE_OR_LATER = Pattern.compile("[4-9][0-9]\\..*");

    private PeerWarnings() {}

    static Optional<String> ofRoceVersions(Introduction own, Introduction peer) {
        return own.roceVersion() == 0 || peer.roceVersion() == 0 || own.roceVersion() == peer.roceVersion()
                ? Optional.empty()
                : Optional.of("This side's GID is RoCE v" + own.roceVersion() + " and the peer's is RoCE v"
                        + peer.roceVersion() + ", so the two may not hear each other. Drop -x on both sides, or choose"
                        + " GIDs of one version: 'verbs4j devices' lists them.");
    }

    /** We do not know the peer's NIC, and take it to be like ours. */
    static Optional<String> ofDataPlacement(Plan plan, DeviceAttributes device, Version peer) {
        boolean capable = device.vendorId() == Route.MELLANOX
                && (device.partId() == CONNECTX_8_PART
                        || CONNECTX_8_FIRMWARE_OR_LATER
                                .matcher(device.firmwareVersion())
                                .matches());
        return capable
                        && plan.mode().transport() == Transport.RC
                        && !plan.link().overrides().placesInOrder()
                        && peer.mayPlaceOutOfOrder(!plan.listens())
                ? Optional.of(
                        "On ConnectX-8 and later, this C perftest turns out-of-order data placement on. verbs4j does"
                                + " not, and both ends must agree, so the test may stall or read low. Pass --no_enhanced_reorder"
                                + " (--no_ddp in older perftest) to both sides. A perftest that knows neither flag was built without the feature.")
                : Optional.empty();
    }

    static Optional<String> ofLastByte(Plan plan, Port port) {
        return plan.watchesMemory()
                        && !plan.mode().transport().isOrdered()
                        && plan.load().largestSize() > port.attributes().maxMessageSize()
                ? Optional.of(
                        "On SRD the last byte of a write of several packets may arrive before the others, so its latency may read low."
                                + " Pass --write_with_imm to both sides.")
                : Optional.empty();
    }
}
