package io.verbs4j;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Admits one thread at a time to a queue's data path, and lets a closing thread wait for it to leave. A flag alone
 * would allow a close between the check and the native call. Holders never block, so every wait here is brief.
 */
class Gate {
    private static final int VACANT = 0;
    private static final int HELD = 1;
    private static final int SHUT = 2;
    private static final int SPINS_BEFORE_YIELD = 256;
    private static final VarHandle STATE;

    static {
        try {
            STATE = MethodHandles.lookup().findVarHandle(Gate.class, "state", int.class);
        } catch (ReflectiveOperationException impossible) {
            throw new LinkageError("Gate.state", impossible);
        }
    }

    private volatile int state = SHUT;

    /** Returns true with the gate held, or false without it if it is shut. */
    final boolean enter() {
        return STATE.compareAndSet(this, VACANT, HELD) || change(HELD);
    }

    final void leave() {
        STATE.setRelease(this, VACANT);
    }

    /** Only for a gate that is shut. */
    final void open() {
        state = VACANT;
    }

    /** On return nobody is inside, and nobody enters until it is opened again. */
    final void shut() {
        change(SHUT);
    }

    private boolean change(int next) {
        while (awaitVacant()) {
            if (STATE.compareAndSet(this, VACANT, next)) {
                return true;
            }
        }
        return false;
    }

    /**
     * On return, whoever was inside at the call has left, and later entrants see what the caller wrote to volatiles.
     * Returns false if the gate is shut.
     */
    @SuppressWarnings("ThreadPriorityCheck") // the holder may need our core
    final boolean awaitVacant() {
        for (int spins = 0; ; spins++) {
            int seen = state;
            if (seen != HELD) {
                return seen == VACANT;
            }
            if (spins < SPINS_BEFORE_YIELD) {
                Thread.onSpinWait();
            } else {
                Thread.yield();
            }
        }
    }
}
