package io.verbs4j.cm;

import java.net.InetAddress;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** How to listen or to reach a peer. Immutable: each setter returns a changed copy. */
public final class CmOptions {
    private static final CmOptions DEFAULTS = new CmOptions(null, OptionalInt.empty(), 1024);

    final @Nullable InetAddress source;
    final OptionalInt typeOfService;
    final int backlog;

    private CmOptions(@Nullable InetAddress source, OptionalInt typeOfService, int backlog) {
        this.source = source;
        this.typeOfService = typeOfService;
        this.backlog = backlog;
    }

    /** {@return the defaults} */
    public static CmOptions defaults() {
        return DEFAULTS;
    }

    /**
     * Sets the local address, and so the device, of an outgoing connection; by default the routing table does.
     *
     * @param address an address of an RDMA interface
     * @return the changed copy
     */
    public CmOptions source(InetAddress address) {
        return new CmOptions(Objects.requireNonNull(address, "address"), typeOfService, backlog);
    }

    /**
     * Sets IP's type of service, which chooses the traffic class on RoCE and the quality of service on InfiniBand. In C
     * this is {@code rdma_set_option} with {@code RDMA_OPTION_ID_TOS}.
     *
     * @param value from 0 to 255: the DSCP times 4
     * @return the changed copy
     */
    public CmOptions typeOfService(int value) {
        if (value < 0 || value > 255) {
            throw new IllegalArgumentException("The type of service must be from 0 to 255, not " + value + ".");
        }
        return new CmOptions(source, OptionalInt.of(value), backlog);
    }

    /**
     * Sets how many requests may wait at a listener; 1024 by default. Further ones are rejected.
     *
     * @param requests at least 1
     * @return the changed copy
     */
    public CmOptions backlog(int requests) {
        if (requests < 1) {
            throw new IllegalArgumentException("The backlog must be at least 1, not " + requests + ".");
        }
        return new CmOptions(source, typeOfService, requests);
    }

    /** {@return the local address of an outgoing connection, if that was set} */
    public Optional<InetAddress> source() {
        return Optional.ofNullable(source);
    }

    /** {@return the type of service, if that was set} */
    public OptionalInt typeOfService() {
        return typeOfService;
    }

    /** {@return how many requests may wait at a listener} */
    public int backlog() {
        return backlog;
    }

    @Override
    public String toString() {
        return "CmOptions[source=" + (source == null ? "any" : source.getHostAddress()) + ", typeOfService="
                + typeOfService.orElse(0) + ", backlog=" + backlog + "]";
    }
}
