package io.verbs4j.internal.runtime;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** The word that a thread holds while it is inside a queue's data path. {@link QueueLock} hands it out. */
public class LockWord {
    static final int VACANT = 0;
    static final int HELD = 1;
    static final int SHUT = 2;
    static final VarHandle STATE;

    private static final int SPINS_BEFORE_YIELD = 256;

    static {
        try {
            STATE = MethodHandles.lookup().findVarHandle(LockWord.class, "state", int.class);
        } catch (ReflectiveOperationException impossible) {
            throw new LinkageError("LockWord.state", impossible);
        }
    }

    volatile int state;

    LockWord(int state) {
        this.state = state;
    }

    /** Called by the holder, once. */
    public final void leave() {
        STATE.setRelease(this, VACANT);
    }

    /** Waits until nobody holds the word, and returns false if it is shut. Holders never block, so this is brief. */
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
