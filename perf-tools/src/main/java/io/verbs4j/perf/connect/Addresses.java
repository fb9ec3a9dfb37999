package io.verbs4j.perf.connect;

import io.verbs4j.perf.plan.Meeting;
import io.verbs4j.perf.plan.ToolException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Resolves the addresses of a meeting. */
final class Addresses {
    private Addresses() {}

    /** The server's, in the order to try them. */
    static List<InetSocketAddress> ofHost(Meeting meeting) {
        InetAddress source = source(meeting);
        boolean six = source == null ? meeting.prefersIpv6() : source instanceof Inet6Address;
        List<InetSocketAddress> preferred = new ArrayList<>();
        List<InetSocketAddress> others = new ArrayList<>();
        for (InetAddress address : resolve(Objects.requireNonNull(meeting.host()))) {
            (address instanceof Inet6Address == six ? preferred : others)
                    .add(new InetSocketAddress(address, meeting.port()));
        }
        preferred.addAll(others);
        return preferred;
    }

    static @Nullable InetAddress source(Meeting meeting) {
        String source = meeting.source();
        return source == null ? null : resolve(source)[0];
    }

    static InetAddress[] resolve(String host) {
        try {
            return InetAddress.getAllByName(host);
        } catch (UnknownHostException unknown) {
            throw new ToolException(
                    "The host '" + host
                            + "' is unknown. Check its spelling, or give its IP address; the port goes in -p.",
                    unknown);
        }
    }

    static ToolException unreachable(Meeting meeting, String carrier, Duration patience, Exception last) {
        return new ToolException(
                "Cannot connect to " + meeting.host() + " on " + carrier + " port " + meeting.port() + " within "
                        + patience.toSeconds() + " s (" + last.getMessage()
                        + "). Start the server there (the same command"
                        + " without the host), and check -p" + (carrier.equals("TCP") ? "" : ", -R, -z")
                        + (meeting.source() == null ? "" : ", --bind_source_ip")
                        + " and any firewall.",
                last);
    }
}
