package io.verbs4j.transport.simulator;

import io.verbs4j.Access;
import io.verbs4j.RemoteRegion;
import io.verbs4j.transport.internal.nic.Door;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.wire.GrantKeys;
import io.verbs4j.transport.internal.wire.Route;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * An RC queue pair, as unkind as the specification allows. Packets that a switch has held back still arrive after their sender has
 * given up. A write completes before it lands, and so does a read into a GPU. Only a read from the same device's memory on the same
 * link, or the link's close, makes them land.
 */
final class SimulatedLink implements Door {
    private record Range(SimulatedMemory memory, long offset, long length, List<Access> access) {}

    @SuppressWarnings("ArrayRecordComponent") // Two payloads are equal only if they are the same.
    private record Payload(SimulatedMemory memory, long offset, byte[] bytes) {}

    private static final class Request {
        boolean signaled;
        boolean fenced;
        boolean answered;
        long startedAt;

        /** Exactly one of these is set: what sends it, or what it does at this end when its turn comes. */
        Runnable transmit;

        Runnable local;
    }

    /** How many resets its NIC had had when it was created. */
    final int life;

    private final int partitionKey;
    private final int gidIndex;
    private final SimulatedNic nic;
    private final World world;
    private final Fabric fabric;
    private final Listener listener;
    private final int address;
    private final Map<Integer, Range> windows = new HashMap<>();
    private final Map<Integer, Range> aliases = new HashMap<>();
    private final ArrayDeque<Range> receives = new ArrayDeque<>();
    private final ArrayDeque<Request> unstarted = new ArrayDeque<>();
    private final ArrayDeque<Request> outstanding = new ArrayDeque<>();
    private final ArrayDeque<Runnable> wire = new ArrayDeque<>();
    private final List<Payload> unlanded = new ArrayList<>();
    private SimulatedLink peer;

    /** The requests whose room in the send queue no polled completion has freed. */
    private int depth;

    private int unreported;
    private boolean starting;
    private boolean timing;
    private boolean stopped;
    private boolean failed;
    private boolean closed;

    SimulatedLink(SimulatedNic nic, Route route, Listener listener) {
        life = nic.resets;
        partitionKey =
                nic.card.partitions().contains(route.partition()) ? route.partition() : route.partition() & 0x7fff;
        gidIndex = route.gidIndex();
        this.nic = nic;
        this.listener = listener;
        world = nic.provider.world;
        fabric = nic.provider.fabric;
        address = fabric.links.size();
        fabric.links.add(this);
    }

    @Override
    public byte[] address() {
        return ByteBuffer.allocate(Integer.BYTES).putInt(address).array();
    }

    @Override
    public void connect(byte[] other) {
        nic.provider.refuseSometimes();
        peer = fabric.links.get(ByteBuffer.wrap(other).getInt());
    }

    @Override
    public void receive(Memory local, long offset, int length) {
        world.check(!closed, "A receive was posted on a closed link.");
        receives.add(new Range((SimulatedMemory) local, offset, length, List.of()));
        ((SimulatedMemory) local).uses++;
    }

    @Override
    public void send(Memory local, long offset, int length) {
        send(local, offset, length, false, 0, true);
    }

    @Override
    public void sendWithImmediate(Memory local, long offset, int length, int immediate, boolean signaled) {
        send(local, offset, length, true, immediate, signaled);
    }

    private void send(Memory local, long offset, int length, boolean hasImmediate, int immediate, boolean signaled) {
        post(signaled, false, request -> {
            byte[] bytes = fetch(local, offset, length);
            toPeer(() -> {
                peer.take(bytes, hasImmediate, immediate);
                answer(request, () -> {});
            });
        });
    }

    private void take(byte[] bytes, boolean hasImmediate, int immediate) {
        Range receive = receives.poll();
        world.check(receive != null && receive.length >= bytes.length, "A packet found no receive that holds it.");
        if (receive != null) {
            land(true);
            receive.memory.store(receive.offset, bytes);
            receive.memory.uses--;
            report(() -> listener.onReceived(bytes.length, hasImmediate, immediate));
        }
    }

    @Override
    public void write(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset) {
        write(local, offset, length, remote, remoteOffset, false);
    }

    @Override
    public void writeAfterReads(Memory local, int length, RemoteRegion remote) {
        write(local, 0, length, remote, 0, true);
    }

    private void write(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset, boolean fenced) {
        count(local, length);
        post(fenced, fenced, request -> {
            byte[] bytes = fetch(local, offset, length);
            serve(Access.REMOTE_WRITE, remote, remoteOffset, length, target -> {
                peer.landLater(new Payload(target.memory, target.offset, bytes));
                answer(request, () -> {});
            });
        });
    }

    @Override
    public void read(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset, boolean signaled) {
        SimulatedMemory target = (SimulatedMemory) local;
        count(local, length);
        post(
                signaled,
                false,
                request -> serve(Access.REMOTE_READ, remote, remoteOffset, length, source -> {
                    byte[] bytes = peer.fetch(source.memory, source.offset, length);
                    answer(request, () -> {
                        if (target.isHostMemory()) {
                            target.store(offset, bytes);
                        } else {
                            landLater(new Payload(target, offset, bytes));
                        }
                    });
                }));
    }

    private void count(Memory local, int length) {
        nic.checkReaches(local);
        nic.transferred += length > GrantKeys.FLUSH_BYTES ? length : 0;
    }

    private byte[] fetch(Memory memory, long offset, int length) {
        land(memory.isHostMemory());
        return ((SimulatedMemory) memory).fetch(offset, length);
    }

    private void landLater(Payload payload) {
        unlanded.add(payload);
        world.after(world.spread(100, fabric.longestLanding), () -> {
            while (unlanded.contains(payload)) {
                store(unlanded.removeFirst());
            }
        });
    }

    private void land(boolean onHost) {
        unlanded.removeIf(payload -> payload.memory.isHostMemory() == onHost && store(payload));
    }

    private static boolean store(Payload payload) {
        payload.memory.store(payload.offset, payload.bytes);
        return true;
    }

    /** Has the peer check the key, and then gives the action the range that it names. */
    private void serve(Access kind, RemoteRegion remote, long remoteOffset, int length, Consumer<Range> action) {
        toPeer(() -> {
            Range range = peer.rangeOf(remote.key());
            long at = remote.address() + remoteOffset;
            if (range != null
                    && range.access.contains(kind)
                    && at >= range.offset
                    && at + length <= range.offset + range.length) {
                action.accept(new Range(range.memory, at, length, range.access));
            } else {
                peer.transmit(() -> fail("The peer refused the key.", true));
                peer.fail("The peer sent a key that was refused.", false);
            }
        });
    }

    private Range rangeOf(int key) {
        return switch (key) {
            case SimulatedMemory.HOST_MARKER_KEY ->
                new Range(nic.provider.scratch(), 0, Long.BYTES, List.of(Access.REMOTE_READ, Access.REMOTE_WRITE));
            case SimulatedMemory.GPU_MARKER_KEY ->
                new Range(nic.provider.gpuMarker, 0, Long.BYTES, List.of(Access.REMOTE_READ));
            default -> windows.getOrDefault(key, aliases.get(key));
        };
    }

    @Override
    public RemoteRegion bind(Nic.Window window, Memory local, long offset, long length, Access[] access) {
        SimulatedNic.SimulatedWindow own = (SimulatedNic.SimulatedWindow) window;
        world.check(!own.inUse && !own.closed, "A window was bound while it was bound or closed.");
        world.check(!nic.limits().bindsAlone() || depth == 0, "A window was not bound alone.");
        world.check(own.life >= life, "A window from before a reset was bound.");
        nic.checkReaches(local);
        nic.checkIsOnePiece(offset, length);
        int key = own.number << Byte.SIZE | own.bindings++ % fabric.keyPeriod;
        own.key = key;
        own.inUse = true;
        postLocal(() -> {
            windows.put(key, new Range((SimulatedMemory) local, offset, length, List.of(access)));
            ((SimulatedMemory) local).uses++;
        });
        return new RemoteRegion(offset, length, key);
    }

    @Override
    public RemoteRegion scratch() {
        return nic.provider.scratch().remoteView(nic);
    }

    /** It gets the lowest key that is free, so keys come again at once. */
    @Override
    public Alias createAlias(Memory memory, long offset, long length, Access[] access) {
        world.check(
                !closed && receives.isEmpty() && depth == 0, "An alias was asked of a link that is not an open door.");
        nic.checkReaches(memory);
        nic.checkIsOnePiece(offset, length);
        nic.requireDevice();
        int key = IntStream.iterate(-1, each -> each - 1)
                .filter(each -> !aliases.containsKey(each))
                .findFirst()
                .orElseThrow();
        Range range = new Range((SimulatedMemory) memory, offset, length, List.of(access));
        aliases.put(key, range);
        range.memory.uses++;
        return new Alias(new RemoteRegion(offset, length, key), memory.marker().remoteView(nic), () -> {
            world.check(aliases.remove(key, range), "An alias was closed twice.");
            range.memory.uses--;
        });
    }

    @Override
    public void invalidate(Nic.Window window) {
        SimulatedNic.SimulatedWindow own = (SimulatedNic.SimulatedWindow) window;
        postLocal(() -> {
            windows.remove(own.key).memory.uses--;
            own.inUse = false;
        });
    }

    private void postLocal(Runnable action) {
        post(true, false, request -> {
            request.local = action;
            request.answered = true;
            completeAnswered();
        });
    }

    private void post(boolean signaled, boolean fenced, Consumer<Request> transmit) {
        world.check(!closed && peer != null, "A request was posted on a link that is not connected.");
        world.check(++depth <= Nic.SEND_DEPTH, "The send queue overflowed.");
        Request request = new Request();
        request.signaled = signaled;
        request.fenced = fenced;
        request.transmit = () -> transmit.accept(request);
        unstarted.add(request);
        startSoon();
    }

    /** The NIC reads a request's memory a while after the post. */
    private void startSoon() {
        if (starting || unstarted.isEmpty()) {
            return;
        }
        starting = true;
        world.after(world.spread(100, 5 * World.MICROSECOND), () -> {
            starting = false;
            while (!stopped && !unstarted.isEmpty() && (!unstarted.element().fenced || outstanding.isEmpty())) {
                Request request = unstarted.remove();
                request.startedAt = world.now;
                outstanding.add(request);
                request.transmit.run();
            }
            watchRetries();
        });
    }

    private void watchRetries() {
        if (timing || stopped || outstanding.isEmpty()) {
            return;
        }
        timing = true;
        Request oldest = outstanding.element();
        world.after(Math.max(0, oldest.startedAt + fabric.retryTime - world.now), () -> {
            timing = false;
            if (!stopped && outstanding.peek() == oldest) {
                fail("The peer did not answer.", false);
            }
            watchRetries();
        });
    }

    private void toPeer(Runnable arrival) {
        transmit(() -> {
            if (!peer.stopped && peer.peer == this && reachesPeer()) {
                arrival.run();
            }
        });
    }

    private boolean reachesPeer() {
        return (fabric.isFlat || peer.nic.card.plane() == nic.card.plane())
                && gidIndex != Card.DEAD_GID
                && ((partitionKey ^ peer.partitionKey) & 0x7fff) == 0
                && (partitionKey | peer.partitionKey) > 0x8000;
    }

    private void answer(Request request, Runnable effect) {
        peer.transmit(() -> {
            if (!stopped) {
                effect.run();
                request.answered = true;
                completeAnswered();
            }
        });
    }

    /** Packets keep their order on one link, and overtake those of others. */
    private void transmit(Runnable arrival) {
        wire.add(arrival);
        world.after(world.spread(nic.latency / 2, nic.latency), this::arrive);
    }

    private void arrive() {
        if (nic.isBlocked || nic.isDown) {
            nic.heldBack.add(this::arrive);
        } else {
            wire.remove().run();
        }
    }

    private void completeAnswered() {
        while (!outstanding.isEmpty() && outstanding.element().answered) {
            Request request = outstanding.remove();
            if (request.local != null) {
                request.local.run();
            }
            int freed = ++unreported;
            if (request.signaled) {
                unreported = 0;
                report(() -> {
                    depth -= freed;
                    listener.onCompleted();
                });
            }
        }
        startSoon();
    }

    private void report(Runnable completion) {
        nic.complete(() -> {
            if (!closed) {
                completion.run();
            }
        });
    }

    void fail(String cause, boolean denied) {
        stop();
        if (!failed) {
            failed = true;
            report(() -> listener.onFailed(cause, denied));
        }
    }

    void stop() {
        stopped = true;
    }

    @Override
    public void close(Collection<Nic.Key> keys) {
        world.check(!closed, "A link was closed twice.");
        stop();
        closed = true;
        land(true);
        land(false);
        receives.forEach(receive -> receive.memory.uses--);
        for (Nic.Key key : keys) {
            Range range = key instanceof SimulatedNic.SimulatedWindow window && window.inUse
                    ? windows.remove(window.key)
                    : null;
            if (range != null) {
                range.memory.uses--;
            }
            key.close();
        }
        world.check(windows.isEmpty() && aliases.isEmpty(), "A window or an alias outlived its link.");
        nic.openLinks.remove(this);
    }
}
