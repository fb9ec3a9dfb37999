package io.verbs4j.examples;

import io.verbs4j.Access;
import io.verbs4j.transport.Buffer;
import io.verbs4j.transport.BufferPool;
import io.verbs4j.transport.Endpoint;
import io.verbs4j.transport.Grant;
import io.verbs4j.transport.Listener;
import io.verbs4j.transport.RemoteBuffer;
import io.verbs4j.transport.Request;
import io.verbs4j.transport.Transport;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * A store of 1 MiB blocks in the server's memory. A client grants the server its buffer, and sends a request. The server then
 * reads or writes that buffer, and answers with the block's length, or with -1 if it has no such block.
 */
final class BlockStore {
    static final int BLOCK_BYTES = 1 << 20;
    private static final byte PUT = 1;
    private static final byte GET = 2;
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    private BlockStore() {}

    static Listener serve(Transport transport, InetSocketAddress address, int count)
            throws IOException, InterruptedException {
        // The spare buffers take puts until they are whole, and keep old blocks until their gets have ended.
        BufferPool pool = transport.newPool(BLOCK_BYTES, count + 8);
        record Block(Buffer buffer, long length) {}
        Map<Integer, Block> blocks = new ConcurrentHashMap<>();
        return transport.listen(address, (client, message) -> {
            ByteBuffer request = ByteBuffer.wrap(message.toByteArray());
            byte operation = request.get();
            int number = request.getInt();
            RemoteBuffer remote = RemoteBuffer.fromBytes(request);
            ByteBuffer answer = ByteBuffer.allocate(Integer.BYTES).putInt(0, -1);
            if (operation == PUT && number >= 0 && number < count) {
                try (Buffer fresh = pool.take(TIMEOUT)) {
                    client.newRequest()
                            .read(fresh, 0, remote, 0, remote.length())
                            .await();
                    Block old = blocks.put(number, new Block(fresh.retain(), remote.length()));
                    Optional.ofNullable(old).ifPresent(block -> block.buffer().close());
                }
                answer.putInt(0, (int) remote.length());
            } else if (operation == GET) {
                // The write starts while no put can release the block, and holds the buffer from then on.
                Request write = client.newRequest();
                blocks.computeIfPresent(number, (_, block) -> {
                    write.write(block.buffer(), 0, remote, 0, block.length());
                    answer.putInt(0, (int) block.length());
                    return block;
                });
                write.await();
            }
            client.send(answer.array()).join();
        });
    }

    /** One thread's connection to a store. It ends with its transport. */
    static final class Client {
        private final BlockingQueue<Integer> answers = new LinkedBlockingQueue<>();
        private final Endpoint server;
        private final Buffer buffer;

        Client(Transport transport, InetSocketAddress address) throws InterruptedException {
            buffer = transport.newPool(BLOCK_BYTES, 1).take(TIMEOUT);
            server = transport
                    .connect(
                            address,
                            (_, message) -> answers.add(
                                    ByteBuffer.wrap(message.toByteArray()).getInt()),
                            TIMEOUT)
                    .join();
        }

        void put(int block, byte[] bytes) throws IOException, InterruptedException {
            if (bytes.length == 0 || bytes.length > BLOCK_BYTES) {
                throw new IOException("A block holds from 1 byte to 1 MiB.");
            }
            buffer.copyFrom(0, MemorySegment.ofArray(bytes));
            call(PUT, block, bytes.length, Access.REMOTE_READ);
        }

        byte[] get(int block) throws IOException, InterruptedException {
            byte[] bytes = new byte[call(GET, block, BLOCK_BYTES, Access.REMOTE_WRITE)];
            buffer.copyTo(0, MemorySegment.ofArray(bytes));
            return bytes;
        }

        private int call(byte operation, int block, int length, Access access)
                throws IOException, InterruptedException {
            try (Grant grant = server.grant(buffer, 0, length, access).join()) {
                byte[] remote = grant.remote().toBytes();
                server.send(ByteBuffer.allocate(5 + remote.length)
                                .put(operation)
                                .putInt(block)
                                .put(remote)
                                .array())
                        .join();
                Integer answer = answers.poll(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
                if (answer == null || answer < 0) {
                    throw new IOException(
                            answer == null ? "The store did not answer." : "The store has no block " + block + ".");
                }
                return answer;
            }
        }
    }
}
