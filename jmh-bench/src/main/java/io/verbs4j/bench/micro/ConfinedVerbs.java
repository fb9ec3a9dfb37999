package io.verbs4j.bench.micro;

import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Setup;

/** The benchmarks of {@link Verbs}, on queues that are confined to the thread that uses them. */
public class ConfinedVerbs extends Verbs {
    /** JMH may give each iteration to another thread. */
    @Setup(Level.Iteration)
    public void confine() {
        loopback.confineToThisThread();
    }
}
