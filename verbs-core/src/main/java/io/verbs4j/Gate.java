package io.verbs4j;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Admits one thread at a time to a queue's data path, and lets a closing thread wait for it to leave. A flag alone
 * would allow a close between the check and the native call. Holders never block, so every wait here is brief.
 */
final class Gate {
    private static final int SPINS_BEFORE_YIELD = 256;
    private static final VarHandle BUSY;

    static {
        try {
            BUSY = MethodHandles.lookup().findVarHandle(Gate.class, "busy", int.class);
        } catch (ReflectiveOperationException impossible) {
            throw new LinkageError("Gate.busy", impossible);
        }
    }

    private volatile int busy;
    private volatile boolean open;

    /** Returns true with the gate held, or false without it if it is shut. */
    boolean enter() {
        while (!BUSY.compareAndSet(this, 0, 1)) {
            awaitVacant();
        }
        if (open) {
            return true;
        }
        leave();
        return false;
    }

    void leave() {
        BUSY.setRelease(this, 0);
    }

    void open() {
        open = true;
    }

    /** On return nobody is inside, and nobody enters until it is opened again. */
    void shut() {
        open = false;
        awaitVacant();
    }

    /** On return, whoever was inside at the call has left; later entrants see what the caller wrote to volatiles. */
    @SuppressWarnings("ThreadPriorityCheck") // the holder may need our core
    void awaitVacant() {
        for (int spins = 0; busy != 0; spins++) {
            if (spins < SPINS_BEFORE_YIELD) {
                Thread.onSpinWait();
            } else {
                Thread.yield();
            }
        }
    }
}
