package io.verbs4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.verbs4j.testing.Wait;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A handler that records what it hears. */
final class Peer implements Handler {
    static final Duration WAIT = Duration.ofMinutes(2);
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    final BlockingQueue<Endpoint> connected = new LinkedBlockingQueue<>();
    final BlockingQueue<byte[]> messages = new LinkedBlockingQueue<>();
    final BlockingQueue<TransportException> ends = new LinkedBlockingQueue<>();
    final BlockingQueue<String> railNews = new LinkedBlockingQueue<>();
    volatile Handler action = (endpoint, message) -> messages.add(message.toByteArray());

    static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
        T item = queue.poll(WAIT.toSeconds(), TimeUnit.SECONDS);
        assertThat(item).as("Nothing came in time").isNotNull();
        return item;
    }

    static byte[] bytes(int length, long seed) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    static byte[] contents(Buffer buffer) {
        byte[] bytes = new byte[(int) buffer.length()];
        buffer.copyTo(0, MemorySegment.ofArray(bytes));
        return bytes;
    }

    static Buffer filled(Transport transport, byte[] bytes) throws InterruptedException {
        try (BufferPool pool = transport.newPool(bytes.length, 1)) {
            Buffer buffer = pool.take(WAIT);
            buffer.copyFrom(0, MemorySegment.ofArray(bytes));
            return buffer;
        }
    }

    /** AssertJ's own comparison prints and walks arrays slowly. */
    static void assertSame(byte[] actual, byte[] expected) {
        assertThat(Arrays.mismatch(actual, expected)).as("The first wrong byte").isEqualTo(-1);
    }

    static TransportException.Reason reasonOf(CompletableFuture<?> future) {
        return ((TransportException) catchThrowableOfType(CompletionException.class, future::join)
                        .getCause())
                .reason();
    }

    static void await(BooleanSupplier condition) throws InterruptedException {
        Wait.until(condition, WAIT);
    }

    @Override
    public void onConnected(Endpoint endpoint) {
        connected.add(endpoint);
    }

    @Override
    public void onMessage(Endpoint endpoint, Message message) throws Exception {
        action.onMessage(endpoint, message);
    }

    @Override
    public void onRailLost(Endpoint endpoint, String port, String cause) {
        railNews.add("lost " + port + ": " + cause);
    }

    @Override
    public void onRailAdded(Endpoint endpoint, String port) {
        railNews.add("added " + port);
    }

    @Override
    public void onDisconnected(Endpoint endpoint, TransportException cause) {
        ends.add(cause);
    }
}
