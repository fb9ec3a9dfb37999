package io.verbs4j.transport.simulator;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbs4j.transport.Buffer;
import io.verbs4j.transport.Endpoint;
import io.verbs4j.transport.Handler;
import io.verbs4j.transport.Message;
import io.verbs4j.transport.Statistics;
import io.verbs4j.transport.TransportException;
import io.verbs4j.transport.TransportException.Reason;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/** The user of one endpoint, who uses only the public API. Unless it has an excuse, none of its requests may fail. */
final class Application implements Handler {
    final Machine machine;
    final StreamChecker outgoing;
    Application peer;
    Endpoint endpoint;
    boolean connected;
    TransportException ending;

    /** Whether something has been done to its connection that it need not survive. */
    boolean doomed;

    private final World world;
    private final double replyChance;
    private final boolean keeps;
    private boolean dropsByChoice;
    private boolean outputShut;
    private boolean shuttingDown;
    private boolean shutdownFailed;
    private boolean throwsNext;
    private final Map<String, Boolean> railNews = new HashMap<>();
    private int counted;
    private int unfinished;

    Application(World world, Machine machine) {
        this.world = world;
        this.machine = machine;
        outgoing = new StreamChecker(world);
        keeps = world.chance(0.2);
        replyChance = world.oneOf(List.of(0.0, 0.0, 0.3, 0.8));
    }

    boolean isWindingDown() {
        return shuttingDown || peer.shuttingDown;
    }

    private boolean isExcused() {
        return doomed || peer.doomed;
    }

    /** Follows a request to its end. The action gets its value, and why it failed or null. */
    <T> void track(CompletableFuture<T> future, boolean isCounted, BiConsumer<T, Reason> then, Reason... allowed) {
        counted += isCounted ? 1 : 0;
        unfinished++;
        CompletableFuture<?> _ = future.whenComplete((value, thrown) -> {
            unfinished--;
            Reason reason = thrown == null ? null : ((TransportException) thrown).reason();
            world.check(
                    reason == null
                            || isExcused()
                            || List.of(allowed).contains(reason)
                            || (isWindingDown() && (reason == Reason.CLOSED || reason == Reason.PEER_CLOSED)),
                    "A request failed for no good reason: %s",
                    thrown);
            try {
                then.accept(value, reason);
            } catch (RuntimeException | Error failure) {
                world.report(failure);
            }
        });
    }

    private int anyLength() {
        return switch (world.random.nextInt(8)) {
            case 0 -> world.oneOf(List.of(0, 8, 216, 8176, 8184, 8185, 8192, Machine.LONGEST_MESSAGE));
            case 1, 2 -> (int) world.spread(4000, Machine.LONGEST_MESSAGE);
            default -> (int) world.spread(1, 2000);
        };
    }

    void sendSome() {
        for (long count = world.spread(1, 12); count > 0 && endpoint.hasRoom(); count--) {
            send(anyLength(), true);
        }
    }

    /** Sends far more than may be pending, without asking for room. Either the receiver keeps up, or the stream is given up. */
    void flood() {
        doomed = true;
        for (int count = 0; count < 1500; count++) {
            send(world.random.nextInt(200, 400), false);
            if (count == 1400) {
                peer.setPaused(false);
                world.runFor(world.spread(World.MICROSECOND, World.SECOND));
            }
        }
    }

    private void send(int length, boolean inAnyForm) {
        byte[] bytes = world.bytes(length);
        boolean askedForRefusal = shuttingDown || outputShut;
        outgoing.onSend(bytes);
        CompletableFuture<Void> future = switch (inAnyForm ? world.random.nextInt(7) : 0) {
            case 1 -> sendInPieces(bytes);
            case 2 -> endpoint.send(length, target -> target.copyFrom(MemorySegment.ofArray(bytes)));
            case 3 -> sendConfined(bytes);
            case 4, 5 -> sendFromBuffer(bytes);
            default -> endpoint.send(bytes);
        };
        if (askedForRefusal && future.isCompletedExceptionally()) {
            outgoing.withdraw(bytes);
        }
        track(
                future,
                true,
                (_, failure) -> outgoing.onSendEnded(failure == null),
                outputShut ? new Reason[] {Reason.CLOSED} : new Reason[0]);
    }

    private CompletableFuture<Void> sendInPieces(byte[] bytes) {
        MemorySegment whole = MemorySegment.ofArray(bytes);
        int cut = world.random.nextInt(bytes.length + 1);
        return endpoint.send(List.of(whole.asSlice(0, cut), MemorySegment.NULL, whole.asSlice(cut)));
    }

    private CompletableFuture<Void> sendConfined(byte[] bytes) {
        try (Arena arena = Arena.ofConfined()) {
            return endpoint.send(arena.allocateFrom(JAVA_BYTE, bytes));
        }
    }

    private CompletableFuture<Void> sendFromBuffer(byte[] bytes) {
        Machine.Lent lent = machine.newBuffer(bytes.length + 3);
        try (Buffer buffer = lent.buffer()) {
            buffer.copyFrom(3, MemorySegment.ofArray(bytes));
            return endpoint.send(buffer, 3, bytes.length);
        }
    }

    /** Nothing of a message may be sent whose writer throws. */
    void sendAndThrow() {
        try {
            CompletableFuture<?> _ = endpoint.send(anyLength(), target -> {
                target.fill((byte) 1);
                throw new ArithmeticException();
            });
            world.check(false, "A writer's exception was swallowed.");
        } catch (ArithmeticException expected) {
            // The stream's checker holds that no byte of it arrives.
        }
    }

    /** Frees a message's memory while it may still wait. Then neither it nor any later message may arrive. */
    void sendAndFree() {
        doomed = true;
        byte[] bytes = world.bytes(Machine.LONGEST_MESSAGE);
        try (Arena arena = Arena.ofShared()) {
            if (!isWindingDown() && !outputShut) {
                outgoing.onSend(bytes);
                track(endpoint.send(arena.allocateFrom(JAVA_BYTE, bytes)), true, (_, _) -> {});
            }
        }
    }

    void setPaused(boolean pausing) {
        if (pausing) {
            endpoint.pause();
        } else {
            endpoint.resume();
        }
    }

    void throwInHandler() {
        doomed = true;
        dropsByChoice = true;
        throwsNext = true;
    }

    void shutdownOutput() {
        outputShut = true;
        track(endpoint.shutdownOutput(), false, (_, failure) -> {
            if (failure == null) {
                outgoing.onShutdownSucceeded();
            }
        });
    }

    void shutdown() {
        // A send that the peer's shutdown has refused is lost, and this shutdown has to say so.
        boolean peerWasFirst = peer.shuttingDown;
        shuttingDown = true;
        CompletableFuture<Void> shutdown = endpoint.shutdown();
        track(shutdown, false, (_, failure) -> {
            shutdownFailed |= failure != null;
            world.check(
                    failure == null || isExcused() || peerWasFirst,
                    "A shutdown failed: %s",
                    failure == null ? null : shutdown.exceptionNow());
            if (failure == null) {
                outgoing.onShutdownSucceeded();
            }
        });
    }

    /** Returns whether it has as many rails as the cables allow, and has heard nothing else of them. */
    boolean hasEveryRail() {
        List<SimulatedNic> ours = machine.provider.nics;
        List<SimulatedNic> theirs = peer.machine.provider.nics;
        long possible = machine.provider.fabric.isFlat
                ? Math.min(ours.size(), theirs.size())
                : ours.stream()
                        .filter(nic -> theirs.stream().anyMatch(other -> other.card.plane() == nic.card.plane()))
                        .count();
        List<String> rails = endpoint.rails();
        return rails.size() >= possible // A GPU may have asked for more.
                && railNews.entrySet().stream().allMatch(last -> last.getValue() == rails.contains(last.getKey()));
    }

    @Override
    public void onRailLost(Endpoint from, String port, String cause) {
        hear(port, false);
    }

    @Override
    public void onRailAdded(Endpoint from, String port) {
        hear(port, true);
    }

    private void hear(String port, boolean works) {
        world.check(connected && ending == null, "News of a rail came outside the connection.");
        world.check(!Objects.equals(railNews.put(port, works), works), "The same news of a rail came twice.");
    }

    boolean hasFinished() {
        return ending != null && unfinished == 0;
    }

    void checkTheEnd() {
        Statistics statistics = endpoint.statistics();
        world.check(
                statistics.requests() + statistics.failures() == counted,
                "%d requests were started, but %s.",
                counted,
                statistics);
        if (hasTakenAll()) {
            peer.outgoing.checkPromise(ending);
        }
    }

    /** A handler that has failed, or whose side has given up, knows that it has missed messages. */
    private boolean hasTakenAll() {
        return !dropsByChoice
                && List.of(Reason.CLOSED, Reason.PEER_CLOSED, Reason.CONNECTION_LOST)
                        .contains(ending.reason());
    }

    void checkThatLossesWereTold() {
        world.check(
                !outgoing.hasLostASuccess() || shutdownFailed || machine.reportedLoss || !peer.hasTakenAll(),
                "A message was lost though its send had succeeded, and nobody was told.");
    }

    @Override
    public void onConnected(Endpoint opened) {
        world.check(!connected, "A handler heard twice that it was connected.");
        connected = true;
        endpoint = opened;
        if (world.chance(0.3)) {
            send(world.random.nextInt(100), false);
        }
    }

    @Override
    public void onMessage(Endpoint from, Message message) {
        world.check(connected && ending == null, "A message came outside the connection.");
        byte[] bytes =
                world.chance(0.5) ? message.toByteArray() : message.view().toArray(JAVA_BYTE);
        peer.outgoing.onArrival(bytes);
        if (keeps && world.chance(0.1) && world.now >= machine.provider.shortUntil) {
            machine.allowForKeeping(bytes.length);
            keepAWhile(message.keep(), bytes);
        }
        if (throwsNext) {
            throw new IllegalStateException("The simulated handler fails.");
        }
        if (world.chance(replyChance) && from.hasRoom()) {
            send(world.chance(0.2) ? anyLength() : 10, true);
        }
    }

    private void keepAWhile(Buffer kept, byte[] bytes) {
        unfinished++;
        world.after(world.spread(World.MICROSECOND, 300 * World.MILLISECOND), () -> {
            byte[] now = new byte[bytes.length];
            kept.copyTo(0, MemorySegment.ofArray(now));
            world.check(Arrays.equals(now, bytes), "A kept message has changed.");
            kept.close();
            unfinished--;
        });
    }

    @Override
    public void onEndOfInput(Endpoint from) {
        peer.outgoing.onEndOfInput();
    }

    @Override
    public void onDisconnected(Endpoint from, TransportException cause) {
        world.check(connected && ending == null, "A handler heard of an end without a beginning.");
        world.check(
                isExcused()
                        || (isWindingDown()
                                && List.of(Reason.CLOSED, Reason.PEER_CLOSED).contains(cause.reason())),
                "An endpoint ended for no good reason: %s",
                cause);
        ending = cause;
    }
}
