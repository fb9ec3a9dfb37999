package io.verbs4j.transport;

import io.verbs4j.transport.internal.engine.Counts;

/** What an endpoint, or all endpoints of a transport, had done when it was asked. */
public final class Statistics {
    private final Counts counts;

    Statistics(Counts counts) {
        this.counts = counts;
    }

    /** {@return the bytes of the messages and writes that have succeeded} */
    public long bytesSent() {
        return counts.bytesSent;
    }

    /** {@return the bytes of the messages that were delivered, and of the reads that have succeeded} */
    public long bytesReceived() {
        return counts.bytesReceived;
    }

    /** {@return how many messages were delivered} */
    public long messagesReceived() {
        return counts.messagesReceived;
    }

    /** {@return how many sends, reads and writes have succeeded} */
    public long requests() {
        return counts.requests;
    }

    /** {@return how many sends, reads and writes have failed} */
    public long failures() {
        return counts.failures;
    }

    /** {@return how many messages had to wait until the receiver made room} */
    public long creditStalls() {
        return counts.creditStalls;
    }

    /** {@return how many arriving messages found the memory budget short, and had to get in line for it} */
    public long memoryStalls() {
        return counts.memoryStalls;
    }

    /** {@return how many rails have failed under an endpoint} */
    public long railsLost() {
        return counts.railsLost;
    }

    @Override
    public String toString() {
        return "Statistics[bytesSent=" + bytesSent() + ", bytesReceived=" + bytesReceived() + ", messagesReceived="
                + messagesReceived() + ", requests=" + requests() + ", failures=" + failures() + ", creditStalls="
                + creditStalls() + ", memoryStalls=" + memoryStalls() + ", railsLost=" + railsLost() + "]";
    }
}
