package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.Device;
import io.verbs4j.LinkLayer;
import io.verbs4j.MemoryWindow;
import io.verbs4j.Port;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.VerbsException;
import io.verbs4j.transport.internal.wire.ControlPacket;
import io.verbs4j.transport.internal.wire.Credits;

/** A port on a context of its own, with one protection domain. */
final class VerbsNic implements Nic {
    /** With 7, Soft-RoCE retries for ever. */
    private static final int RETRIES = 6;

    /** The kernel fails every command with this error once the device has gone, which may be before its event comes. */
    private static final int EIO = 5;

    record Window(MemoryWindow window) implements Nic.Window {
        @Override
        public void close() {
            window.close();
        }
    }

    /** It counts the provider's ports in the order in which they were opened. */
    final int index;

    final Device device;
    final ProtectionDomain domain;
    final double gigabits;

    private final Port port;
    private final byte[] address;
    private final RequestLimits limits;
    private final QpOptions options;
    private volatile boolean failed;

    VerbsNic(int index, String name, int number, VerbsSettings settings) {
        this.index = index;
        device = Device.open(name);
        try {
            port = device.port(number);
            gigabits = port.totalGigabitsPerSecond();
            address = port.attributes().linkLayer() == LinkLayer.ETHERNET
                    ? port.preferredGid().orElseThrow().gid().toBytes()
                    : new byte[0];
            domain = device.createProtectionDomain();
            limits = device.attributes().kernelBypass()
                    ? RequestLimits.HARDWARE
                    : RequestLimits.ofSoftware(port.attributes().activeMtu());
            options = QpOptions.on(port)
                    .sendDepth(SEND_DEPTH)
                    .receiveDepth(Credits.RECEIVES)
                    .maxInline(ControlPacket.MAX_BYTES)
                    .remoteAccess(Access.REMOTE_READ, Access.REMOTE_WRITE)
                    .trafficClass(settings.trafficClass())
                    .serviceLevel(settings.serviceLevel())
                    .ackTimeout(settings.ackTimeout())
                    .retryCount(RETRIES)
                    // Credits guarantee a receive, so a missing one is a fault.
                    .receiverRetryCount(0);
        } catch (RuntimeException failure) {
            device.close();
            throw failure;
        }
    }

    @Override
    public String name() {
        return port.toString();
    }

    @Override
    public String network() {
        return address.length == 0 ? "InfiniBand" : "RoCE";
    }

    @Override
    public byte[] address() {
        return address.clone();
    }

    @Override
    public RequestLimits limits() {
        return limits;
    }

    @Override
    public LinkQueue openQueue(Runnable onNotification) {
        return new VerbsQueue(this, options, onNotification);
    }

    @Override
    public Nic.Window createWindow() {
        return new Window(domain.createWindow());
    }

    boolean hasFailed() {
        return failed || device.hasFailed();
    }

    void markFailed() {
        failed = true;
    }

    /** Throws the refusal of a command again, unless the reason is that the device has gone. */
    void requireGone(VerbsException refusal) {
        if (refusal.errno() != EIO && !hasFailed()) {
            throw refusal;
        }
        markFailed();
    }
}
