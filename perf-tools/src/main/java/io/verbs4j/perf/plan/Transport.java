package io.verbs4j.perf.plan;

import io.verbs4j.DeviceAttributes;
import io.verbs4j.Mtu;
import io.verbs4j.Port;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.QueuePair;
import io.verbs4j.UdQueuePair;

/** The types of queue pair, and all that the tools ask about one. */
public enum Transport {
    RC(0),
    UC(1),
    UD(2),
    SRD(6);

    private final int wireCode;

    Transport(int wireCode) {
        this.wireCode = wireCode;
    }

    /** Returns the reliable type that a device has. */
    public static Transport reliableOn(DeviceAttributes device) {
        return device.srd().isPresent() ? SRD : RC;
    }

    /** Its number in perftest's parameter block. */
    public int wireCode() {
        return wireCode;
    }

    public boolean isOn(DeviceAttributes device) {
        return (this == SRD) == device.srd().isPresent();
    }

    public boolean offers(Verb verb) {
        return switch (this) {
            case RC -> true;
            case UC -> !verb.fetches();
            case UD -> verb.sends();
            case SRD -> !verb.isAtomic();
        };
    }

    /** Whether each message arrives or fails, and a send waits for a receive. */
    public boolean isReliable() {
        return this == RC || this == SRD;
    }

    /** Whether requests, and the bytes of one write, arrive in their order. Otherwise every request has a completion. */
    public boolean isOrdered() {
        return this != SRD;
    }

    /** Returns where the payload starts in a receive's buffer. */
    public int header() {
        return this == UD ? UdQueuePair.HEADER_BYTES : 0;
    }

    /** Returns the most bytes in one message. */
    public int largestMessage(Port port, Mtu mtu, Verb verb) {
        if (this == SRD && !verb.sends()) {
            return port.device().attributes().srd().orElseThrow().maxTransferBytes();
        }
        return this == UD ? mtu.bytes() : (int) Math.min(port.attributes().maxMessageSize(), Integer.MAX_VALUE);
    }

    /** Returns the most inline bytes that are worth asking the device for. Only an EFA publishes its limit. */
    public int mostInline(DeviceAttributes device, Verb verb) {
        return this != SRD
                ? Integer.MAX_VALUE
                : verb.sends() ? device.srd().orElseThrow().maxInline() : 0;
    }

    public QueuePair create(ProtectionDomain domain, QpOptions options) {
        return switch (this) {
            case RC -> domain.createRcQueuePair(options);
            case UC -> domain.createUcQueuePair(options);
            case UD -> domain.createUdQueuePair(options);
            case SRD -> domain.createSrdQueuePair(options);
        };
    }
}
