package io.verbs4j.nio;

import java.io.IOException;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.Channel;
import java.nio.channels.ClosedByInterruptException;

/** The rule of an interruptible channel, for operations that wait by parking. */
final class Interrupts {
    private Interrupts() {}

    static void closeIfInterrupted(Channel channel) throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            channel.close();
            throw new ClosedByInterruptException();
        }
    }

    static void afterBlocking(Channel channel) throws IOException {
        closeIfInterrupted(channel);
        if (!channel.isOpen()) {
            throw new AsynchronousCloseException();
        }
    }
}
