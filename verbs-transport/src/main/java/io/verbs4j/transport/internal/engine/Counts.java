package io.verbs4j.transport.internal.engine;

/** What a part of a connection has done. One thread at a time counts, and others may read slightly old values. */
public final class Counts {
    public long bytesSent;
    public long bytesReceived;
    public long messagesReceived;
    public long requests;
    public long failures;
    public long creditStalls;
    public long memoryStalls;
    public long railsLost;

    /** Adds the other's counts to these, and returns this. */
    public Counts add(Counts other) {
        bytesSent += other.bytesSent;
        bytesReceived += other.bytesReceived;
        messagesReceived += other.messagesReceived;
        requests += other.requests;
        failures += other.failures;
        creditStalls += other.creditStalls;
        memoryStalls += other.memoryStalls;
        railsLost += other.railsLost;
        return this;
    }
}
