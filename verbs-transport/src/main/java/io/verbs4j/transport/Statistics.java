package io.verbs4j.transport;

/** What an endpoint, or all endpoints of a transport, had done when it was asked. */
public final class Statistics {
    long bytesSent;
    long bytesReceived;
    long messagesReceived;
    long requests;
    long failures;
    long creditStalls;
    long railsLost;

    Statistics() {}

    /** Adds the other's counts to these, and returns this. */
    Statistics add(Statistics other) {
        bytesSent += other.bytesSent;
        bytesReceived += other.bytesReceived;
        messagesReceived += other.messagesReceived;
        requests += other.requests;
        failures += other.failures;
        creditStalls += other.creditStalls;
        railsLost += other.railsLost;
        return this;
    }

    /** {@return the bytes of the messages and writes that have succeeded} */
    public long bytesSent() {
        return bytesSent;
    }

    /** {@return the bytes of the messages that were delivered, and of the reads that have succeeded} */
    public long bytesReceived() {
        return bytesReceived;
    }

    /** {@return how many messages were delivered} */
    public long messagesReceived() {
        return messagesReceived;
    }

    /** {@return how many sends, reads and writes have succeeded} */
    public long requests() {
        return requests;
    }

    /** {@return how many sends, reads and writes have failed} */
    public long failures() {
        return failures;
    }

    /** {@return how many messages had to wait until the receiver made room} */
    public long creditStalls() {
        return creditStalls;
    }

    /** {@return how many rails have failed under an endpoint} */
    public long railsLost() {
        return railsLost;
    }

    @Override
    public String toString() {
        return "Statistics[bytesSent=" + bytesSent + ", bytesReceived=" + bytesReceived + ", messagesReceived="
                + messagesReceived + ", requests=" + requests + ", failures=" + failures + ", creditStalls="
                + creditStalls + ", railsLost=" + railsLost + "]";
    }
}
