package io.verbs4j.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.transport.internal.control.ControlChannel;
import io.verbs4j.transport.internal.driver.CallerDriver;
import io.verbs4j.transport.internal.engine.Session;
import io.verbs4j.transport.internal.stream.ByteStream;
import io.verbs4j.transport.internal.stream.Pump;
import io.verbs4j.transport.internal.stream.Streams;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Opens a transport's connections as streams, which have no handler. */
final class TransportStreams extends Streams {
    /** It stands in a handler's place, and gets the stream when its connection has opened. */
    record Taker(Consumer<ByteStream> onStream) implements Handler {
        Runnable open(Member member, Session session) {
            ByteStream stream = new ByteStream(
                    member.transport,
                    member.endpoint(),
                    member.connection,
                    session,
                    member::forgetLoss,
                    () -> member.transport.members.remove(member));
            onStream.accept(stream);
            return stream::onInput;
        }

        @Override
        public void onMessage(Endpoint endpoint, Message message) {
            throw new AssertionError("A stream's reader takes its messages itself.");
        }
    }

    private final Transport transport;
    private final Pump pump;

    TransportStreams(Transport transport) {
        this.transport = transport;
        pump = transport.platform.drivers().getFirst() instanceof CallerDriver driver ? new Pump(driver) : Pump.NONE;
    }

    @Override
    public Pump pump() {
        return pump;
    }

    @Override
    public Runnable listen(InetSocketAddress address, String greeting, Consumer<ByteStream> onStream)
            throws IOException {
        Taker taker = new Taker(onStream);
        return transport.serve(address, client -> {
            client.send(List.of(greeting.getBytes(UTF_8)));
            transport.members.onClient(client, taker);
        })::close;
    }

    @Override
    public ByteStream connect(
            InetSocketAddress address,
            InetSocketAddress source,
            String greeting,
            Duration forGreeting,
            Duration timeout)
            throws IOException, InterruptedException {
        transport.requireOpen();
        ControlChannel control = transport.platform.network().connect(address, source);
        try {
            awaitGreeting(control, greeting, forGreeting);
        } catch (IOException | InterruptedException failure) {
            control.close();
            throw failure;
        }
        CompletableFuture<ByteStream> opened = new CompletableFuture<>();
        CompletableFuture<?> _ = transport
                .members
                .connect(control, new Taker(opened::complete), timeout)
                .whenComplete((_, failure) -> {
                    if (failure != null) {
                        opened.completeExceptionally(failure);
                    }
                });
        try {
            return opened.get();
        } catch (ExecutionException failure) {
            Throwable cause = Objects.requireNonNull(failure.getCause());
            throw new IOException(cause.getMessage(), cause);
        } catch (InterruptedException interrupted) {
            CompletableFuture<?> _ = opened.thenAccept(unwanted -> unwanted.reset("The client has left.", false));
            throw interrupted;
        }
    }

    private static void awaitGreeting(ControlChannel control, String greeting, Duration timeout)
            throws IOException, InterruptedException {
        int port = control.peerAddress().getPort();
        Semaphore news = new Semaphore(0);
        control.watch(news::release);
        long deadline = System.nanoTime() + timeout.toNanos();
        while (news.tryAcquire(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
            List<byte[]> frame;
            try {
                frame = control.receive();
            } catch (IOException refused) {
                throw new NoListenerException(
                        "Nothing offers RDMA on port " + port + ": " + refused.getMessage() + ".");
            }
            if (frame != null) {
                if (frame.size() == 1 && Arrays.equals(frame.getFirst(), greeting.getBytes(UTF_8))) {
                    return;
                }
                throw new NoListenerException("Port " + port + " belongs to another server.");
            }
        }
        throw new SocketTimeoutException("Port " + port + " did not answer within " + timeout.toMillis()
                + " ms. A firewall may drop its packets, or either host may be short of CPU time.");
    }
}
