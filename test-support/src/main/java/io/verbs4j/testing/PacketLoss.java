package io.verbs4j.testing;

import java.util.regex.Pattern;

/** Drops some of the packets between the guest's two devices, each way, until it is closed. */
public final class PacketLoss implements AutoCloseable {
    /** Drops 2%. */
    public PacketLoss() {
        this(2);
    }

    public PacketLoss(int percent) {
        SoftRoce.inGuest(
                "modprobe sch_netem; for i in 0 1; do tc qdisc add dev veth$i root netem loss " + percent + "%; done");
    }

    public long dropped() {
        return Pattern.compile("dropped (\\d+)")
                .matcher(SoftRoce.inGuest("tc -s qdisc"))
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }

    @Override
    public void close() {
        SoftRoce.inGuest("for i in 0 1; do tc qdisc del dev veth$i root; done");
    }
}
