package io.verbs4j.nio;

import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;

/**
 * The threads that set connections up. Virtual ones would not do, since those that wait for a connection may hold every carrier. The
 * two sides have a pool each, or a JVM that connects to itself could fill one with clients.
 */
final class SetUp {
    private static final int THREADS = 128;

    static final Executor CLIENTS = pool("verbs4j-dialling");
    static final Executor SERVERS = pool("verbs4j-accepting");

    private SetUp() {}

    private static Executor pool(String name) {
        return new ForkJoinPool(
                THREADS,
                pool -> {
                    ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
                    thread.setName(name);
                    return thread;
                },
                null,
                true);
    }
}
