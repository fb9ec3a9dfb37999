package io.verbs4j.transport.simulator;

import io.verbs4j.transport.internal.nic.Link;
import io.verbs4j.transport.internal.nic.LinkQueue;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.nic.RequestLimits;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** A port, with the completion queue of its host's one engine. It notifies only when it was asked to. */
final class SimulatedNic implements Nic, LinkQueue {
    final class SimulatedWindow implements Window {
        final int number = ++windowCount;
        int bindings;
        int key;
        boolean inUse;
        boolean closed;

        @Override
        public void close() {
            world.check(!closed, "A window was closed twice.");
            closed = true;
        }
    }

    final SimulatedProvider provider;
    final int number;
    final long latency;
    final List<SimulatedLink> openLinks = new ArrayList<>();

    /** While it is blocked, what it sends is held back in a switch. */
    final List<Runnable> heldBack = new ArrayList<>();

    boolean isBlocked;

    boolean isReset;

    private final World world;
    private final ArrayDeque<Runnable> completions = new ArrayDeque<>();
    private Runnable onNotification;
    private boolean armed = true;
    private int windowCount;

    SimulatedNic(SimulatedProvider provider, int number) {
        this.provider = provider;
        this.number = number;
        world = provider.world;
        latency = world.spread(World.MICROSECOND, 300 * World.MICROSECOND);
    }

    void complete(Runnable completion) {
        completions.add(completion);
        if (armed) {
            armed = false;
            onNotification.run();
        }
    }

    void unblock() {
        isBlocked = false;
        heldBack.forEach(arrival -> world.after(world.spread(1, latency), arrival));
        heldBack.clear();
    }

    /** Its links stop without a completion, and the completions that were not polled are gone. */
    void reset() {
        isReset = true;
        completions.clear();
        openLinks.forEach(SimulatedLink::stop);
    }

    private void requireDevice() {
        provider.refuseSometimes();
        if (isReset) {
            throw new IllegalStateException("The simulated NIC has been reset.");
        }
    }

    @Override
    public String name() {
        return "port " + number;
    }

    @Override
    public RequestLimits limits() {
        return provider.fabric.limits;
    }

    @Override
    public String network() {
        return "simulated";
    }

    @Override
    public byte[] address() {
        return new byte[0];
    }

    @Override
    public LinkQueue openQueue(Runnable action) {
        onNotification = action;
        return this;
    }

    @Override
    public Window createWindow() {
        requireDevice();
        return new SimulatedWindow();
    }

    @Override
    public Link createLink(Link.Listener listener) {
        requireDevice();
        openLinks.add(new SimulatedLink(this, listener));
        return openLinks.getLast();
    }

    @Override
    public int poll() {
        int count = completions.isEmpty() ? 0 : Math.min(completions.size(), 1 + world.random.nextInt(32));
        for (int index = 0; index < count; index++) {
            completions.remove().run();
        }
        return count;
    }

    @Override
    public void requestNotification() {
        armed = true;
    }

    @Override
    public void checkDevice() {
        if (isReset) {
            openLinks.forEach(link -> link.fail("The NIC has been reset.", false));
        }
    }
}
