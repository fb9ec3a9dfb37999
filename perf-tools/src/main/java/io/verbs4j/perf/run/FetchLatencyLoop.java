package io.verbs4j.perf.run;

import io.verbs4j.perf.link.WorkerResources;

/** Posts a read or an atomic, waits for the completion, and repeats. */
public final class FetchLatencyLoop extends LatencyLoop {
    public FetchLatencyLoop(WorkerResources resources, int listed) {
        super(resources, listed);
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
            probe.note(probe.signalingNan * 1f);
            if (more) {
                awaitCompletion();
            }
        }
    }

    private void awaitCompletion() {
        probe.note(probe.signalingNan * 1f);
        int count = 0;
        while (count == 0 && running) {
            count = poll();
        }
        while (done.next()) {
            done.requireSuccess();
        }
    }
}
