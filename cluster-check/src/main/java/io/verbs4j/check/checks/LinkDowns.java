package io.verbs4j.check.checks;

import io.verbs4j.tools.host.Linux;
import io.verbs4j.tools.host.PortCounters;
import io.verbs4j.tools.host.PortInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A reading of a port's own counts of lost links, which shows the flaps that happen while the monitor is stopped. The components are keys of the {@link
 * MonitorState}.
 *
 * @param epoch changes with each boot and each reload of the driver, which take the link down too
 */
public record LinkDowns(String epoch, Map<String, Long> counters) {
    private static final String BOOT = Linux.bootId();

    /** Returns nothing if the device is gone. */
    public static Optional<LinkDowns> of(Path sys, PortInfo port, Map<String, Long> counters) {
        try {
            // Each registration of a device gives its directory a new inode.
            Object inode = Files.getAttribute(Linux.rdmaDevices(sys).resolve(port.device()), "unix:ino");
            return Optional.of(new LinkDowns(BOOT + "/" + inode, counters));
        } catch (IOException gone) {
            return Optional.empty();
        }
    }

    /** Returns how often the link has gone down since an earlier reading. A counter that was hidden then tells nothing. */
    long since(LinkDowns earlier) {
        return counters.entrySet().stream()
                .filter(_ -> epoch.equals(earlier.epoch))
                .mapToLong(each -> each.getValue() - earlier.counters.getOrDefault(each.getKey(), each.getValue()))
                .reduce(0, Math::max);
    }

    /** Returns whether the port has lost a link across a reload of the driver. A card's own counts outlast that, or start anew if its firmware was reset too. */
    boolean showsLinkAfterReload(LinkDowns earlier) {
        return !epoch.equals(earlier.epoch)
                && counters.entrySet().stream()
                        .filter(each -> PortCounters.isFlap(each.getKey()) && each.getValue() > 0)
                        .anyMatch(each ->
                                !each.getValue().equals(earlier.counters.getOrDefault(each.getKey(), each.getValue())));
    }

    /** Allows for a flap that has been seen, in case the monitor stops before its next reading. */
    LinkDowns plusOne() {
        Map<String, Long> more = new TreeMap<>(counters);
        more.replaceAll((_, count) -> count + 1);
        return new LinkDowns(epoch, more);
    }
}
