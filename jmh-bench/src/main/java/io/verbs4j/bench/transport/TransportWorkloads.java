package io.verbs4j.bench.transport;

import io.verbs4j.Access;
import io.verbs4j.transport.Buffer;
import io.verbs4j.transport.BufferPool;
import io.verbs4j.transport.Endpoint;
import io.verbs4j.transport.Handler;
import io.verbs4j.transport.Message;
import io.verbs4j.transport.RemoteBuffer;
import io.verbs4j.transport.Request;
import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportOptions;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A transport that is connected to itself. */
final class TransportWorkloads {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final int READ_BYTES = 1 << 20;
    private static final int READS_IN_FLIGHT = 16;
    private static final int WARM_UP_CONNECTIONS = 100;
    private static final int COPIED_BYTES = 64 << 10;
    private static final int POOLED_BYTES = 256 << 10;
    private static final int POOLED_IN_FLIGHT = 32;

    private final Transport transport;
    private final boolean drives;
    private final MemorySegment source = Arena.global().allocate(Workload.MESSAGE_BYTES);
    private final MemorySegment destination = Arena.global().allocate(Workload.MESSAGE_BYTES);
    private final AtomicLong delivered = new AtomicLong();

    /** With no engine of its own, the measuring thread drives the transport, as it does JUCX. */
    TransportWorkloads(String device, int engines) {
        drives = engines == 0;
        transport = Transport.rdma(
                TransportOptions.defaults().devices(List.of(device)).engines(engines));
    }

    private InetSocketAddress listen(Handler handler) throws IOException {
        return transport
                .listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), handler)
                .address();
    }

    private void take(Message message) {
        message.copyTo(0, destination, 0, Workload.MESSAGE_BYTES);
    }

    /** One thread sends, and the handler copies each message out. */
    double[] messages() throws Exception {
        InetSocketAddress server = listen((_, message) -> {
            take(message);
            delivered.lazySet(delivered.get() + 1);
        });
        Request request =
                transport.connect(server, (_, _) -> {}, TIMEOUT).join().newRequest();
        return Workload.measure(() -> {
            for (int sent = 0; sent < 64; sent++) {
                request.send(source, 0, Workload.MESSAGE_BYTES).await();
            }
            if (drives) {
                transport.poll();
            }
            return delivered.get();
        });
    }

    /** Messages of 64 KiB from memory that is not registered. The handler copies each one out. */
    double[] copiedStream() throws Exception {
        MemorySegment from = Arena.global().allocate(COPIED_BYTES);
        MemorySegment to = Arena.global().allocate(COPIED_BYTES);
        InetSocketAddress server = listen((_, message) -> {
            message.copyTo(0, to, 0, COPIED_BYTES);
            delivered.lazySet(delivered.get() + 1);
        });
        Request request =
                transport.connect(server, (_, _) -> {}, TIMEOUT).join().newRequest();
        return Workload.measure(() -> {
            request.send(from, 0, COPIED_BYTES).await();
            return delivered.get();
        });
    }

    /** Messages of 256 KiB from a pool. As in ib_read_bw, nobody looks at the bytes. */
    double[] pooledStream() throws Exception {
        InetSocketAddress server = listen((_, _) -> delivered.lazySet(delivered.get() + 1));
        Endpoint client = transport.connect(server, (_, _) -> {}, TIMEOUT).join();
        Buffer buffer = transport.newPool(POOLED_BYTES, 1).take(TIMEOUT);
        Request[] requests =
                Stream.generate(client::newRequest).limit(POOLED_IN_FLIGHT).toArray(Request[]::new);
        return Workload.measure(() -> {
            for (Request request : requests) {
                request.await();
                request.send(buffer, 0, POOLED_BYTES);
            }
            return delivered.get();
        });
    }

    /** Each side's handler answers the other's message. */
    double[] roundTrips() throws Exception {
        Endpoint client = transport
                .connect(listen(new Echo(new AtomicLong())), new Echo(delivered), TIMEOUT)
                .join();
        client.send(source).join();
        return Workload.measure(() -> {
            if (drives) {
                for (int polls = 0; polls < 16; polls++) {
                    transport.poll();
                }
            } else {
                Thread.sleep(10);
            }
            return delivered.get();
        });
    }

    private final class Echo implements Handler {
        private final AtomicLong count;
        private @Nullable Request request;

        Echo(AtomicLong count) {
            this.count = count;
        }

        @Override
        public void onMessage(Endpoint endpoint, Message message) throws InterruptedException {
            take(message);
            count.lazySet(count.get() + 1);
            if (request == null) {
                request = endpoint.newRequest();
            }
            request.send(source, 0, Workload.MESSAGE_BYTES).await();
        }
    }

    double[] reads() throws Exception {
        CompletableFuture<Endpoint> accepted = new CompletableFuture<>();
        InetSocketAddress server = listen(new Handler() {
            @Override
            public void onConnected(Endpoint endpoint) {
                accepted.complete(endpoint);
            }

            @Override
            public void onMessage(Endpoint endpoint, Message message) {}
        });
        Endpoint client = transport.connect(server, (_, _) -> {}, TIMEOUT).join();
        BufferPool pool = transport.newPool(READ_BYTES, 2);
        Buffer local = pool.take(TIMEOUT);
        RemoteBuffer remote = accepted.join()
                .grant(pool.take(TIMEOUT), 0, READ_BYTES, Access.REMOTE_READ)
                .join()
                .remote();
        Request[] requests =
                Stream.generate(client::newRequest).limit(READS_IN_FLIGHT).toArray(Request[]::new);
        return Workload.measure(() -> {
            for (Request request : requests) {
                request.await();
                request.read(local, 0, remote, 0, READ_BYTES);
            }
            return delivered.addAndGet(READS_IN_FLIGHT);
        });
    }

    /**
     * Returns each endpoint's bytes on the heap, and its resident bytes outside it, which include its rings and queues. The heap
     * must be resident from the start. The last figure is the share of a core that all of them use.
     */
    double[] idleEndpoints(int count) throws Exception {
        InetSocketAddress server = listen((_, _) -> {});
        connectAndRest(server, WARM_UP_CONNECTIONS);
        long heap = usedHeap();
        long resident = residentBytes();
        connectAndRest(server, count / 2);
        double[] figures = {(double) (usedHeap() - heap) / count, (double) (residentBytes() - resident) / count, 0};
        long busy = transportCpuNanos();
        Thread.sleep(Duration.ofSeconds(20));
        figures[2] = (double) (transportCpuNanos() - busy) / 20e9;
        return figures;
    }

    /** Each connection has two endpoints here, and has carried a message. */
    private void connectAndRest(InetSocketAddress server, int connections) throws InterruptedException {
        for (int count = 0; count < connections; count++) {
            transport.connect(server, (_, _) -> {}, TIMEOUT).join().send(source).join();
        }
        Thread.sleep(Duration.ofSeconds(3));
    }

    private static long usedHeap() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    private static long residentBytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("RssAnon:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) * 1024)
                .sum();
    }

    private static long transportCpuNanos() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("verbs4j-"))
                .mapToLong(thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.threadId()))
                .sum();
    }
}
