package io.verbs4j.perf.run;

import io.verbs4j.perf.connect.Endpoint.Share;

/** Reads, waits for the completion, and repeats. */
public final class ReadLatencyLoop extends LatencyLoop {
    public ReadLatencyLoop(Share share) {
        super(share);
    }

    @Override
    void stage(int size, boolean inline) {
        batch.read(0, connection.local(), 0, size, connection.remote(), 0).signaled();
    }

    @Override
    public void run() {
        long earlier = progress();
        long previous = 0;
        for (long completed = 0; completed <= messages && running; completed++) {
            long now = System.nanoTime();
            boolean more = completed < messages;
            if (more) {
                post();
            }
            if (completed > 0) {
                file(now - previous);
            }
            previous = now;
            publish(earlier + completed);
            if (more) {
                awaitCompletion();
            }
        }
    }
}
