package io.verbs4j.transport.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ConnectQueueTest {
    private final List<Runnable> onThreads = new ArrayList<>();
    private final List<String> done = new ArrayList<>();
    private final ConnectQueue queue = new ConnectQueue(onThreads::add);

    private ConnectQueue.Turn connect(int port, int peer) {
        ConnectQueue.Turn turn = queue.turnOf(port, InetAddress.ofLiteral("198.18.0." + peer / 2), peer % 2);
        turn.execute(() -> done.add(port + " to " + peer));
        return turn;
    }

    @Test
    void deadPeerOrPortHoldsUpNoOtherAndEveryTaskRunsOnce() {
        IntStream.range(0, 100).forEach(_ -> connect(0, 1));
        IntStream.range(0, 100).forEach(peer -> connect(1, peer));
        assertThat(onThreads).hasSize(1 + 16);

        connect(0, 0);
        onThreads.removeLast().run();
        assertThat(done).containsExactly("0 to 0");

        while (!onThreads.isEmpty()) {
            onThreads.removeFirst().run();
        }
        assertThat(done).hasSize(201);
    }

    @Test
    void cancelledTaskDoesNotWaitForItsTurn() {
        List<ConnectQueue.Turn> turns =
                Stream.generate(() -> connect(0, 1)).limit(2).toList();
        turns.forEach(turn -> turn.cancel(Runnable::run));
        assertThat(done).hasSize(1);

        List.copyOf(onThreads).forEach(Runnable::run);
        assertThat(done).hasSize(2);
        assertThat(onThreads).hasSize(1);
    }
}
