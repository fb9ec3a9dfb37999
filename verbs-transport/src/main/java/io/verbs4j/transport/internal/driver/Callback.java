package io.verbs4j.transport.internal.driver;

/** Some work that includes a user's code. */
public abstract class Callback implements Runnable {
    /** Each kind has threads of its own, so that code of one kind which blocks cannot hold up the others. */
    public enum Kind {
        HANDLER,
        FUTURE,
        ADMISSION
    }

    final Pace pace;
    final Kind kind;

    protected Callback(Pace pace, Kind kind) {
        this.pace = pace;
        this.kind = kind;
    }

    public static Callback of(Pace pace, Kind kind, Runnable action) {
        return new Callback(pace, kind) {
            @Override
            public int call(boolean inBatches) {
                action.run();
                return 1;
            }
        };
    }

    /**
     * Does the work, and returns how often it has called the user's code.
     *
     * @param inBatches whether it may make many calls before others get their turn
     */
    public abstract int call(boolean inBatches);

    /** Does the work on a pool's thread. */
    @Override
    public final void run() {
        long start = System.nanoTime();
        int calls = call(pace.isQuick());
        pace.record(System.nanoTime() - start, calls);
    }
}
