package io.verbs4j.transport;

import io.verbs4j.transport.internal.control.ControlNetwork;
import io.verbs4j.transport.internal.driver.Driver;
import io.verbs4j.transport.internal.engine.Host;
import io.verbs4j.transport.internal.memory.Block;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.nic.Provider;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** Lets the simulator open the production transport on its own devices, sockets, threads and clock. */
public final class Simulated {
    private Simulated() {}

    public static Transport open(
            TransportOptions options,
            Provider provider,
            ControlNetwork network,
            Executor slowWork,
            Consumer<Throwable> onDefect,
            Function<Host, Driver> newDriver,
            LongSupplier random) {
        Host host = new Host(
                provider,
                slowWork,
                slowWork,
                onDefect,
                options.peerTimeout(),
                options.maxMessageSize(),
                options.window(),
                options.memoryBudget().orElseThrow(),
                options.memoryBudget().orElseThrow());
        Driver driver = newDriver.apply(host);
        return new Transport(options, new Platform(provider, network, slowWork, host, List.of(driver), random, () -> {
            driver.close();
            provider.close();
        }));
    }

    /** Returns a buffer of all of this memory, since no simulated GPU can be named through the public API. */
    public static Buffer bufferOf(Transport transport, Memory memory, long length, Runnable recycle) {
        return new Buffer(transport, new Block(memory, 0, length, recycle));
    }
}
