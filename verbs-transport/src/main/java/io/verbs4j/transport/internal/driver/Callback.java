package io.verbs4j.transport.internal.driver;

/** Some work that includes a user's code. */
public abstract class Callback implements Runnable {
    final Pace pace;

    /** Handlers have threads of their own, so that those which wait for futures cannot keep the futures from completing. */
    final boolean isHandler;

    protected Callback(Pace pace, boolean isHandler) {
        this.pace = pace;
        this.isHandler = isHandler;
    }

    /** Returns a callback that is no handler's. */
    public static Callback of(Pace pace, Runnable action) {
        return new Callback(pace, false) {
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
