package io.verbs4j.nio;

import io.verbs4j.transport.internal.stream.Handover;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Does what the kernel does for TCP: it delivers the bytes of a channel that has been closed, and of a process that exits. Other
 * shutdown hooks may go on writing after ours has ended, so from then on each write waits for its own delivery. A peer whose program does not read
 * is asked for a {@link Handover}.
 */
final class Departure {
    /** Two processes that exit without reading each other would wait for each other. TCP resets them at once. */
    private static final long WHILE_BOTH_ARE_FULL_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** A peer that writes more than TCP's buffers could hold, and takes nothing meanwhile, has to learn that nobody reads. */
    private static final int MOST_BYTES_DROPPED = 16 << 20;

    /** A closed stream's progress is looked at so often. */
    private static final long LINGERS_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** TCP's reset follows the bytes that were on the wire, so ours waits a moment for them. */
    private static final long BEFORE_A_RESET_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A reader that takes nothing for so long is asked to take the rest onto its heap. */
    private static final long BEFORE_A_HANDOVER_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** A peer that has not answered within this time counts as frozen or full. */
    private static final long FOR_AN_ANSWER_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long EXITS_PAUSE_NANOS = 50_000;
    private static final int BYTES_DROPPED_AT_ONCE = 8 << 10;

    /** By their own and their peers' addresses. */
    private static final Map<List<InetSocketAddress>, Stream> OPEN = new ConcurrentHashMap<>();

    /** Streams that other hooks write to or close while ours runs, and which ours then waits for. It guards itself and {@link #hookHasEnded}. */
    private static final Set<Stream> LEFT_TO_THE_HOOK = new HashSet<>();

    private static boolean hookHasEnded;
    private static volatile boolean exiting;

    static {
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(Departure::onExit, "verbs4j-exit"));
        } catch (IllegalStateException exitHasBegun) {
            hookHasEnded = true;
            exiting = true;
        }
    }

    private Departure() {}

    static boolean isExiting() {
        return exiting;
    }

    static void follow(Stream stream) {
        OPEN.put(addressesOf(stream), stream);
        if (exiting) {
            stream.bytes.announceExit();
        }
    }

    static void forget(Stream stream) {
        OPEN.remove(addressesOf(stream), stream);
    }

    private static List<InetSocketAddress> addressesOf(Stream stream) {
        return List.of(stream.bytes.localAddress(), stream.bytes.peerAddress());
    }

    private static void onExit() {
        exiting = true;
        List<Stream> open = List.copyOf(OPEN.values());
        open.forEach(stream -> stream.bytes.announceExit());
        do {
            awaitDelivery(
                    open,
                    delivery ->
                            delivery.stream.bytes.holdsPeerUp() && delivery.hasStalledFor(WHILE_BOTH_ARE_FULL_NANOS));
            synchronized (LEFT_TO_THE_HOOK) {
                open = List.copyOf(LEFT_TO_THE_HOOK);
                LEFT_TO_THE_HOOK.clear();
                hookHasEnded = open.isEmpty();
            }
        } while (!open.isEmpty());
    }

    /**
     * A peer that has stalled must not hold up the rest of a program's shutdown, such as the flush of its files. Once our hook has ended, all bytes have
     * arrived or are waited for by their writers, so a close has only the stream's end to deliver.
     */
    private static boolean leaveToTheHook(Stream stream) {
        synchronized (LEFT_TO_THE_HOOK) {
            if (!hookHasEnded) {
                LEFT_TO_THE_HOOK.add(stream);
            }
            return !hookHasEnded;
        }
    }

    /** During the exit, a write that must not block takes bytes only if the peer has just shown that it would confirm them at once. */
    static void beforeWrite(Stream stream, boolean blocks) {
        if (!exiting || isReadHere(stream)) {
            return;
        }
        Handover handover = stream.bytes.handover;
        if (!blocks) {
            handover.request();
        }
        BooleanSupplier isOver = () -> !handover.isPending() || stream.bytes.hasStopped();
        if (!stream.writer.await(
                isOver, (blocks ? Delivery.PATIENCE_NANOS : FOR_AN_ANSWER_NANOS) - handover.pendingNanos())) {
            Delivery.givesUpAfter(handover.pendingNanos(), stream.bytes);
        }
    }

    static void afterWrite(Stream stream) throws IOException {
        if (exiting && !isReadHere(stream) && !leaveToTheHook(stream)) {
            awaitDelivery(List.of(stream), _ -> false);
            if (!stream.bytes.isDelivered()) {
                throw new SocketException("Broken pipe");
            }
        }
    }

    /** Such a reader cannot outlive the exit. */
    private static boolean isReadHere(Stream stream) {
        return OPEN.containsKey(addressesOf(stream).reversed());
    }

    /** The streams' waiters may be in use, so it looks again and again. */
    private static void awaitDelivery(List<Stream> streams, Predicate<Delivery> isFutile) {
        List<Delivery> awaited = streams.stream()
                .filter(stream -> !isReadHere(stream))
                .map(Delivery::new)
                .collect(Collectors.toCollection(ArrayList::new));
        boolean interrupted = Thread.interrupted();
        for (long pause = 0;
                !awaited.isEmpty();
                pause = Math.clamp(2 * pause, EXITS_PAUSE_NANOS, 100 * EXITS_PAUSE_NANOS)) {
            LockSupport.parkNanos(pause);
            awaited.removeIf(delivery -> {
                delivery.stream.poll();
                if (delivery.hasStalledFor(BEFORE_A_HANDOVER_NANOS) && !delivery.isOver()) {
                    delivery.stream.bytes.handover.request();
                }
                return delivery.isOver()
                        || delivery.stream.bytes.owesAnAbsentPeerOnlyTheEnd()
                        || (!delivery.hasAdvanced() && (isFutile.test(delivery) || delivery.givesUp()));
            });
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Ends the stream in the background, and returns the thread that does so. */
    static Thread close(Stream stream, boolean resets) {
        if (!resets) {
            stream.bytes.shutdownOutput();
        }
        Thread closer = Thread.startVirtualThread(() -> {
            try {
                if (resets) {
                    Delivery delivery = new Delivery(stream);
                    stream.closer.await(delivery::isOver, BEFORE_A_RESET_NANOS);
                    stream.reset("Its program closed the channel with SO_LINGER at 0.");
                } else {
                    linger(stream);
                }
            } finally {
                forget(stream);
            }
        });
        if (exiting && !leaveToTheHook(stream)) {
            awaitDelivery(List.of(stream), _ -> false);
        }
        return closer;
    }

    /** It drops what arrives, since the peer may not read before its own writes have ended. */
    private static void linger(Stream stream) {
        Delivery delivery = new Delivery(stream);
        ByteBuffer sink = ByteBuffer.allocate(BYTES_DROPPED_AT_ONCE);
        try {
            for (long dropped = 0; !delivery.isOver(); dropped = delivery.hasAdvanced() ? 0 : dropped) {
                int count = stream.read(sink.clear());
                dropped += Math.max(0, count);
                if (dropped > MOST_BYTES_DROPPED) {
                    stream.reset("Its program has closed the channel.");
                    return;
                }
                if (delivery.givesUp()) {
                    return;
                }
                if (count <= 0) {
                    stream.closer.await(() -> delivery.isOver() || stream.bytes.available() > 0, LINGERS_PAUSE_NANOS);
                }
            }
        } catch (IOException peerIsGone) {
            // Closing frees what is left.
        }
        stream.bytes.close();
    }
}
