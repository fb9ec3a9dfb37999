package io.verbs4j.perf.run;

import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.ToolException;
import java.util.concurrent.TimeUnit;

/** The counted middle of a timed run. Its clock starts with the first message, and so together with the peer's. */
public final class Window {
    private static final long FIRST_MESSAGE_CHECK_NANOS = 1_000_000;

    private enum Phase {
        BEFORE_FIRST_MESSAGE,
        OPENING_MARGIN,
        COUNTING,
        CLOSING_MARGIN,
        OVER
    }

    private final long length;
    private final long margin;
    private Phase phase = Phase.BEFORE_FIRST_MESSAGE;
    private long start;
    private long messages;
    private long nanos;

    public Window(Load load) {
        length = TimeUnit.SECONDS.toNanos(load.seconds());
        margin = TimeUnit.SECONDS.toNanos(load.marginSeconds());
    }

    /** Takes a reading, and returns how long until the next is due; 0 or less once the run is over. */
    long advance(long now, long completed) {
        if (phase == Phase.BEFORE_FIRST_MESSAGE && completed > 0) {
            start = now;
            phase = Phase.OPENING_MARGIN;
        }
        long elapsed = now - start;
        if (phase == Phase.COUNTING && elapsed >= length - margin) {
            messages += completed;
            nanos += now;
            phase = Phase.CLOSING_MARGIN;
        }
        if (phase == Phase.OPENING_MARGIN && elapsed >= margin) {
            messages = -completed;
            nanos = -now;
            phase = Phase.COUNTING;
        }
        if (phase == Phase.CLOSING_MARGIN && elapsed >= length) {
            phase = Phase.OVER;
        }
        return switch (phase) {
            case BEFORE_FIRST_MESSAGE -> FIRST_MESSAGE_CHECK_NANOS;
            case OPENING_MARGIN -> margin - elapsed;
            case COUNTING -> Math.max(1, length - margin - elapsed);
            case CLOSING_MARGIN -> length - elapsed;
            case OVER -> 0;
        };
    }

    public long messages() {
        if (messages <= 0) {
            throw new ToolException(
                    "No request completed in the counted part of the run. Pass a longer -D, or a smaller -Q.");
        }
        return messages;
    }

    public double perSecond() {
        return messages() * 1e9 / nanos;
    }
}
