package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.nic.Nic;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** An engine's unbound memory windows on one port. Creating one is a command to the firmware, so they are kept. */
final class WindowPool {
    private static final int CREATED_AT_ONCE = 8;
    private static final int MAX_SPARE = 256;

    private final Nic nic;
    private final Executor slowWork;
    private final Executor engine;
    private final ArrayDeque<Nic.Window> spare = new ArrayDeque<>();
    private final Set<Runnable> waiting = new LinkedHashSet<>();
    private boolean creating;
    private boolean resting;
    private @Nullable Throwable refusal;

    WindowPool(Nic nic, Executor slowWork, Executor engine) {
        this.nic = nic;
        this.slowWork = slowWork;
        this.engine = engine;
    }

    /** Returns whether a window can be taken. If not, the action runs when that may have changed. */
    boolean hasSpare(Runnable onChange) {
        while (!spare.isEmpty() && spare.element().isStale()) {
            slowWork.execute(spare.remove()::close);
        }
        if (spare.isEmpty()) {
            waiting.add(onChange);
            create();
        }
        return !spare.isEmpty();
    }

    /** Returns why the device refused the last window, if it did. */
    @Nullable
    Throwable refusal() {
        return refusal;
    }

    Nic.Window take() {
        return spare.remove();
    }

    void giveBack(Nic.Window window) {
        if (spare.size() < MAX_SPARE) {
            spare.add(window);
            tellWaiting();
        } else {
            slowWork.execute(window::close);
        }
    }

    /** After a refusal, it asks the device once in each tick. */
    void tick() {
        resting = false;
        if (!waiting.isEmpty()) {
            create();
        }
    }

    private void create() {
        if (creating || resting) {
            return;
        }
        creating = true;
        slowWork.execute(() -> {
            List<Nic.Window> created = new ArrayList<>();
            try {
                while (created.size() < CREATED_AT_ONCE) {
                    created.add(nic.createWindow());
                }
                engine.execute(() -> onCreated(created, null));
            } catch (RuntimeException | OutOfMemoryError refused) {
                engine.execute(() -> onCreated(created, created.isEmpty() ? refused : null));
            }
        });
    }

    private void onCreated(List<Nic.Window> created, @Nullable Throwable refused) {
        creating = false;
        refusal = refused;
        resting = refused != null;
        spare.addAll(created);
        tellWaiting();
    }

    private void tellWaiting() {
        if (!waiting.isEmpty()) {
            waiting.forEach(Runnable::run);
            waiting.clear();
        }
    }
}
