package io.verbs4j.transport.simulator;

import io.verbs4j.transport.internal.driver.Callback;
import io.verbs4j.transport.internal.driver.Driver;
import io.verbs4j.transport.internal.engine.Engine;
import io.verbs4j.transport.internal.engine.Host;
import java.util.function.BooleanSupplier;

/** The threads of one process. Each gets its turn after a random delay, and all of them may be frozen. */
final class SimulatedDriver implements Driver {
    long frozenUntil;

    /** The longest that a callback waits for a thread. It is long while the system refuses to start one. */
    long longestCallbackDelay;

    private final World world;
    private final Engine engine;
    private boolean pollIsDue;
    private boolean closed;

    SimulatedDriver(World world, Host host) {
        this.world = world;
        longestCallbackDelay = world.spread(World.MICROSECOND, 2 * World.MILLISECOND);
        engine = new Engine(host, world.now, this::wake, true);
        tick();
    }

    private void tick() {
        if (!closed) {
            world.after(Math.max(engine.nanosToTick(world.now), World.MILLISECOND), () -> {
                wake();
                tick();
            });
        }
    }

    private void wake() {
        if (!pollIsDue && !closed) {
            pollIsDue = true;
            runAfter(world.spread(100, 30 * World.MICROSECOND), this::poll);
        }
    }

    void runAfter(long nanos, Runnable action) {
        world.after(nanos, () -> {
            if (world.now < frozenUntil) {
                runAfter(frozenUntil - world.now + nanos, action);
            } else {
                action.run();
            }
        });
    }

    private void poll() {
        pollIsDue = false;
        if (closed) {
            return;
        }
        // The next users' calls come from the thread that drives the engine, or from another.
        engine.setDriver(world.chance(0.5) ? Thread.currentThread() : null);
        if (engine.poll(world.now) > 0 || (engine.requestNotifications() && engine.poll(world.now) > 0)) {
            wake();
        }
    }

    @Override
    public Engine engine() {
        return engine;
    }

    @Override
    public long now() {
        return world.now;
    }

    @Override
    public void dispatch(Callback callback) {
        runAfter(world.spread(100, longestCallbackDelay), () -> callback.call(world.chance(0.5)));
    }

    @Override
    public void help(BooleanSupplier condition, long nanos) {
        world.runUntil(condition, nanos);
    }

    @Override
    public void close() {
        closed = true;
    }
}
