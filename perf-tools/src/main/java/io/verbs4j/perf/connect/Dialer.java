package io.verbs4j.perf.connect;

import io.verbs4j.perf.plan.ToolException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Connects a client to its server, which may still be starting. */
public final class Dialer {
    public static final Duration PATIENCE = Duration.ofSeconds(10);

    private static final int ATTEMPT_MILLIS = 3000;
    private static final Duration PAUSE = Duration.ofMillis(100);

    private Dialer() {}

    public static ControlChannel dial(String host, int port, Duration patience) {
        InetAddress[] addresses = resolve(host);
        long start = System.nanoTime();
        for (int attempt = 0; ; attempt++) {
            try {
                return connect(new InetSocketAddress(addresses[attempt % addresses.length], port));
            } catch (IOException failure) {
                if (System.nanoTime() - start >= patience.toNanos()
                        || Thread.currentThread().isInterrupted()) {
                    throw new ToolException(
                            "Cannot connect to " + host + " on TCP port " + port + " within " + patience.toSeconds()
                                    + " s: " + failure.getMessage() + ". Start the server there (the same command"
                                    + " without the host), and check -p and any firewall.",
                            failure);
                }
                LockSupport.parkNanos(PAUSE.toNanos());
            }
        }
    }

    private static InetAddress[] resolve(String host) {
        try {
            return InetAddress.getAllByName(host);
        } catch (UnknownHostException unknown) {
            throw new ToolException(
                    "The host '" + host
                            + "' is unknown. Check its spelling, or give its IP address; the port goes in -p.",
                    unknown);
        }
    }

    private static ControlChannel connect(InetSocketAddress address) throws IOException {
        SocketChannel socket = SocketChannel.open();
        try {
            socket.socket().connect(address, ATTEMPT_MILLIS);
            return new ControlChannel(socket, true);
        } catch (IOException failure) {
            socket.close();
            throw failure;
        }
    }
}
