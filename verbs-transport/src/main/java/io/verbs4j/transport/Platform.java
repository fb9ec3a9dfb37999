package io.verbs4j.transport;

import com.sun.management.OperatingSystemMXBean;
import io.verbs4j.transport.internal.concurrent.Uncaught;
import io.verbs4j.transport.internal.concurrent.WorkerPool;
import io.verbs4j.transport.internal.control.ControlNetwork;
import io.verbs4j.transport.internal.control.TcpNetwork;
import io.verbs4j.transport.internal.driver.Callback;
import io.verbs4j.transport.internal.driver.CallerDriver;
import io.verbs4j.transport.internal.driver.Driver;
import io.verbs4j.transport.internal.driver.ThreadDriver;
import io.verbs4j.transport.internal.engine.Host;
import io.verbs4j.transport.internal.nic.Provider;
import io.verbs4j.transport.internal.stream.JdkSockets;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;

/**
 * All that a transport gets from outside: devices, sockets, threads, time and chance. A simulator can give it its own.
 *
 * @param slowWork runs the driver's slow calls
 * @param close frees all of it
 */
record Platform(
        Provider provider,
        ControlNetwork network,
        Executor slowWork,
        Host host,
        List<Driver> drivers,
        LongSupplier random,
        Runnable close) {
    private static final int SLOW_THREADS = 16;

    /** On RoCE, connecting a link holds a thread for a second if the peer does not answer. */
    private static final int CONNECTING_THREADS = 64;

    /** The dependants of all of one endpoint's requests may block at once, and still leave a thread for what they wait for. */
    private static final int FUTURE_THREADS = 4096;

    private static final int ADMISSION_THREADS = 64;
    private static final long USUAL_BUDGET = 2L << 30;

    /** Starts real threads on the provider, which it closes in the end, or at once if it fails. */
    static Platform start(TransportOptions options, Provider provider) {
        ArrayDeque<Runnable> started = new ArrayDeque<>();
        Runnable close = () -> started.forEach(Runnable::run);
        started.push(provider::close);
        try {
            WorkerPool slowWork = newPool("verbs4j-slow-work", SLOW_THREADS, started);
            long usual = usualBudget(options);
            Host host = new Host(
                    provider,
                    slowWork,
                    newPool("verbs4j-connecting", CONNECTING_THREADS, started),
                    Uncaught::report,
                    options.peerTimeout(),
                    options.maxMessageSize(),
                    options.window(),
                    budgetOf(options, provider, usual),
                    usual);
            TcpNetwork network = new TcpNetwork(JdkSockets.provider());
            started.push(network::close);
            List<Driver> drivers = startDrivers(options, host, provider.favoursSpinning(), started);
            return new Platform(
                    provider,
                    network,
                    slowWork,
                    host,
                    drivers,
                    () -> ThreadLocalRandom.current().nextLong(),
                    close);
        } catch (RuntimeException | OutOfMemoryError failure) {
            close.run();
            throw failure;
        }
    }

    private static List<Driver> startDrivers(
            TransportOptions options, Host host, boolean spins, ArrayDeque<Runnable> started) {
        Duration spin = spins ? options.spin() : Duration.ZERO;
        if (options.engines() == 0) {
            Driver driver = new CallerDriver(host, spin.toNanos());
            started.push(driver::close);
            return List.of(driver);
        }
        Map<Callback.Kind, WorkerPool> pools = new EnumMap<>(Callback.Kind.class);
        pools.put(Callback.Kind.HANDLER, newPool("verbs4j-handler", options.handlerThreads(), started));
        pools.put(Callback.Kind.FUTURE, newPool("verbs4j-future", FUTURE_THREADS, started));
        pools.put(Callback.Kind.ADMISSION, newPool("verbs4j-admission", ADMISSION_THREADS, started));
        List<Driver> drivers = new ArrayList<>();
        while (drivers.size() < options.engines()) {
            drivers.add(new ThreadDriver(host, pools, spin, drivers.isEmpty()));
            started.push(drivers.getLast()::close);
        }
        return drivers;
    }

    private static WorkerPool newPool(String name, int threads, ArrayDeque<Runnable> started) {
        WorkerPool pool = new WorkerPool(WorkerPool.daemons(name), threads);
        started.push(pool::close);
        return pool;
    }

    /** Returns the default budget where nothing limits pinning. It leaves most of the memory to the user. */
    private static long usualBudget(TransportOptions options) {
        long memory =
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
        return Math.min(Math.max(USUAL_BUDGET, 4L * options.maxMessageSize()), memory / 4);
    }

    /** By default it leaves half of the locked-memory limit to the user's pools and the queue pairs. */
    private static long budgetOf(TransportOptions options, Provider provider, long usual) {
        long pinnable = provider.pinnableBytes();
        return Math.min(options.memoryBudget().orElse(Math.min(usual, pinnable / 2)), pinnable);
    }
}
