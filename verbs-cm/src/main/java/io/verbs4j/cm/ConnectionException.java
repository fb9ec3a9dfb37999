package io.verbs4j.cm;

import io.verbs4j.VerbsException;
import io.verbs4j.internal.ffi.Errno;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A connection could not be made. Each subclass is one of rdma_cm's ways to fail. Close the connection. */
public abstract sealed class ConnectionException extends VerbsException {
    private static final long serialVersionUID = 1;

    ConnectionException(String verb, int errno, String message) {
        super(verb, errno, message);
    }

    private static String cause(int errno) {
        return errno == 0 ? ". " : ": " + Errno.describe(errno) + ". ";
    }

    /** No RDMA device here leads to the peer's address. In C this is {@code RDMA_CM_EVENT_ADDR_ERROR}. */
    public static final class NoAddress extends ConnectionException {
        private static final long serialVersionUID = 1;

        /**
         * Creates the exception.
         *
         * @param verb the function of librdmacm that failed
         * @param errno the system's error number, or 0
         * @param peer the peer's address, as text
         */
        public NoAddress(String verb, int errno, String peer) {
            super(
                    verb,
                    errno,
                    "No RDMA device leads to " + peer + cause(errno) + "Give the address of the peer's RDMA interface"
                            + " (IPoIB on InfiniBand), and check that ping reaches it from ours.");
        }

        NoAddress(String verb, String message) {
            super(verb, Errno.ENODEV, message);
        }
    }

    /** The fabric has no path to the peer. In C this is {@code RDMA_CM_EVENT_ROUTE_ERROR}. */
    public static final class NoRoute extends ConnectionException {
        private static final long serialVersionUID = 1;

        /**
         * Creates the exception.
         *
         * @param verb the function of librdmacm that failed
         * @param errno the system's error number, or 0
         * @param peer the peer's address, as text
         */
        public NoRoute(String verb, int errno, String peer) {
            super(
                    verb,
                    errno,
                    "The fabric has no path to " + peer + cause(errno)
                            + "On InfiniBand, check the subnet manager and that both ports share a partition.");
        }
    }

    /** The peer never answered. In C this is {@code RDMA_CM_EVENT_UNREACHABLE}. */
    public static final class Unreachable extends ConnectionException {
        private static final long serialVersionUID = 1;

        /**
         * Creates the exception.
         *
         * @param verb the function of librdmacm that failed
         * @param errno the system's error number, or 0
         * @param peer the peer's address, as text
         */
        public Unreachable(String verb, int errno, String peer) {
            super(
                    verb,
                    errno,
                    peer + " did not answer" + cause(errno)
                            + "Check that it has an RDMA device on that address and, on RoCE, that UDP port 4791 is open.");
        }
    }

    /** The peer said no. In C this is {@code RDMA_CM_EVENT_REJECTED}. */
    public static final class Rejected extends ConnectionException {
        private static final long serialVersionUID = 1;
        static final int INVALID_SERVICE = 8;
        private static final int BY_CONSUMER = 28;

        /** InfiniBand's code. */
        private final int reason;

        /** What the peer sent. */
        private final byte[] privateData;

        /**
         * Creates the exception.
         *
         * @param verb the function of librdmacm that failed
         * @param reason the InfiniBand connection manager's reason
         * @param privateData what the peer sent
         * @param peer the peer's address, as text
         */
        public Rejected(String verb, int reason, byte[] privateData, String peer) {
            super(
                    verb,
                    0,
                    switch (reason) {
                        case INVALID_SERVICE -> "Nothing listens at " + peer + ": start the server, or check the port.";
                        case BY_CONSUMER -> "The program at " + peer + " refused the connection: see its log.";
                        default -> peer + " refused the connection, or gave up on it, with reason " + reason + ".";
                    });
            this.reason = reason;
            this.privateData = privateData.clone();
        }

        /** {@return whether nothing listens on the port, so that trying again later may work} */
        public boolean nothingListens() {
            return reason == INVALID_SERVICE;
        }

        /**
         * {@return the InfiniBand connection manager's reason: 28 if the peer's program refused} In C this is
         * {@code rdma_cm_event.status}.
         */
        public int reason() {
            return reason;
        }

        /** {@return what the peer gave to {@link IncomingConnection#reject}, padded with zeros} */
        public byte[] privateData() {
            return privateData.clone();
        }
    }

    /** The handshake failed, or the peer left during it. */
    public static final class Aborted extends ConnectionException {
        private static final long serialVersionUID = 1;

        /**
         * Creates the exception.
         *
         * @param verb the function of librdmacm that failed
         * @param errno the system's error number, or 0
         * @param peer the peer's address, as text
         */
        public Aborted(String verb, int errno, String peer) {
            super(verb, errno, "The handshake with " + peer + " broke off" + cause(errno) + "See the peer's log.");
        }

        /** For a request that the kernel no longer takes. */
        Aborted(String verb, String client) {
            super(
                    verb,
                    Errno.EINVAL,
                    "The client at " + client + " seems to have left before its request was accepted"
                            + cause(Errno.EINVAL) + "Accept sooner, or give the client a longer timeout.");
        }
    }

    /** The local device is gone. In C this is {@code RDMA_CM_EVENT_DEVICE_REMOVAL}. */
    public static final class DeviceRemoved extends ConnectionException {
        private static final long serialVersionUID = 1;

        /**
         * Creates the exception.
         *
         * @param verb the function of librdmacm that failed
         */
        public DeviceRemoved(String verb) {
            super(verb, Errno.ENODEV, "The RDMA device was removed: close its connections, and see the kernel log.");
        }
    }

    /** The caller's timeout ran out. */
    public static final class TimedOut extends ConnectionException {
        private static final long serialVersionUID = 1;

        /**
         * Creates the exception.
         *
         * @param verb the function of librdmacm that failed
         * @param timeout how long was waited
         * @param peer the peer's address, as text
         */
        public TimedOut(String verb, Duration timeout, String peer) {
            super(
                    verb,
                    Errno.ETIMEDOUT,
                    verb + " with " + peer + " did not finish within " + TimeUnit.MILLISECONDS.convert(timeout)
                            + " ms. Check that the peer is up and accepts connections, or allow more time.");
        }
    }
}
