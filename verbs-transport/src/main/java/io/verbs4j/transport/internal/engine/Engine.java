package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.concurrent.Mailbox;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.wire.Hello;
import io.verbs4j.transport.internal.wire.PortOffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The one owner of some connections, with their completion queues and their timers. All its work happens in {@link #poll}, which
 * never waits. Other threads reach it through its mailboxes.
 */
public final class Engine {
    private static final int MAIL_PER_POLL = 64;
    private static final long STOP_PAUSE_NANOS = 20_000;

    final Host host;
    final Clock clock;
    final List<EnginePort> ports = new ArrayList<>();

    private final Runnable wake;
    private final Mailbox<Runnable> commands = new Mailbox<>();
    private final Mailbox<Agent> scheduled = new Mailbox<>();
    private final ArrayDeque<Agent> touched = new ArrayDeque<>();
    private final List<Agent> agents = new ArrayList<>();
    private final AtomicBoolean entered = new AtomicBoolean();
    private final boolean trimsPools;
    private volatile @Nullable Thread driver;
    private long polls;

    /**
     * @param wake runs on any thread when there is work for a poll, and must be quick
     * @param trimsPools whether this is the one engine of its host that frees unused memory
     */
    public Engine(Host host, long now, Runnable wake, boolean trimsPools) {
        this(host, now, wake, wake, trimsPools);
    }

    /** @param onNotification runs in place of the other action when a completion queue has work */
    public Engine(Host host, long now, Runnable wake, Runnable onNotification, boolean trimsPools) {
        this.host = host;
        this.wake = wake;
        this.trimsPools = trimsPools;
        clock = new Clock(now);
        for (Nic nic : host.provider.nics()) {
            ports.add(new EnginePort(
                    ports.size(),
                    nic,
                    nic.openQueue(onNotification),
                    new WindowPool(nic, host.slowWork, this::execute)));
        }
    }

    /** Names the thread that polls. Between two polls it may post what it sends itself. */
    public void setDriver(@Nullable Thread thread) {
        driver = thread;
    }

    /**
     * Does the work that is due, and returns how much that was. It does nothing while another thread is in it.
     *
     * @param now nanoseconds on the clock that it was created with
     */
    public int poll(long now) {
        return Math.max(0, tryPoll(now));
    }

    /** Is like {@link #poll}, but returns -1 if another thread is in it. */
    public int tryPoll(long now) {
        if (!entered.compareAndSet(false, true)) {
            return -1;
        }
        try {
            polls++;
            int work = 0;
            for (int index = 0; index < ports.size(); index++) {
                work += ports.get(index).queue.poll();
            }
            work += readMail();
            // The completions came first, so a heartbeat that has arrived counts.
            if (clock.nanosToTick(now) <= 0) {
                tick(now);
            }
            return work + advanceTouched();
        } catch (RuntimeException | Error defect) {
            host.onDefect.accept(defect);
            return 1; // Work may be left, so the driver must not sleep.
        } finally {
            entered.setRelease(false);
        }
    }

    private int readMail() {
        int count = Math.min(commands.size(), MAIL_PER_POLL);
        for (int index = 0; index < count; index++) {
            Objects.requireNonNull(commands.poll()).run();
        }
        for (int left = Math.min(scheduled.size(), MAIL_PER_POLL); left > 0; left--) {
            Agent agent = Objects.requireNonNull(scheduled.poll());
            agent.scheduled.set(false);
            touch(agent);
        }
        return count;
    }

    private int advanceTouched() {
        int count = 0;
        for (Agent agent = touched.poll(); agent != null; agent = touched.poll(), count++) {
            agent.touched = false;
            agent.quietUntil = 0;
            try {
                agent.advance();
            } catch (RuntimeException | Error thrown) {
                agent.fail(thrown);
            }
        }
        return count;
    }

    private void tick(long now) {
        clock.tick(now);
        long time = clock.time();
        for (int index = 0; index < ports.size(); index++) {
            EnginePort port = ports.get(index);
            port.queue.checkDevice();
            port.windows.tick();
            if (port.refresh()) {
                tellOf(port);
            }
        }
        for (int index = 0; index < agents.size(); index++) {
            Agent agent = agents.get(index);
            try {
                if (time >= agent.quietUntil) {
                    agent.tick();
                }
            } catch (RuntimeException | Error thrown) {
                agent.fail(thrown);
            }
        }
        if (trimsPools) {
            host.buffers.tick();
            host.messages.tick();
        }
    }

    private void tellOf(EnginePort changed) {
        for (Agent agent : agents) {
            try {
                touch(agent);
                agent.onPortChanged(changed);
            } catch (RuntimeException | Error thrown) {
                agent.fail(thrown);
            }
        }
    }

    List<PortOffer> offers() {
        return ports.stream().map(port -> port.offer).toList();
    }

    Hello hello(long id) {
        return new Hello(id, host.peerTimeout.toMillis(), host.maxMessageSize, offers(), host.window);
    }

    /** Has the next completion wake the driver, which then polls once more before it sleeps. Returns false if it is busy. */
    public boolean requestNotifications() {
        if (!entered.compareAndSet(false, true)) {
            return false;
        }
        try {
            for (int index = 0; index < ports.size(); index++) {
                ports.get(index).queue.requestNotification();
            }
            return true;
        } finally {
            entered.setRelease(false);
        }
    }

    /** Waits for a poll that is under way, and makes all later ones do nothing. Call it once, before its devices close. */
    public void stop() {
        while (!entered.compareAndSet(false, true)) {
            LockSupport.parkNanos(STOP_PAUSE_NANOS);
        }
    }

    /** Returns how long the driver may sleep if nothing wakes it. */
    public long nanosToTick(long now) {
        return clock.nanosToTick(now);
    }

    /** Any thread may call it. */
    void execute(Runnable command) {
        commands.add(command);
        wake.run();
    }

    /** Any thread may call it. */
    void schedule(Agent agent) {
        if (!agent.scheduled.get() && agent.scheduled.compareAndSet(false, true)) {
            scheduled.add(agent);
            wake.run();
        }
    }

    /** Advances the agent at once if the driver calls, unless that has just done so twice: a burst travels better together. */
    void advanceOrSchedule(Agent agent) {
        if (!Thread.currentThread().equals(driver)
                || (agent.advancedInPoll == polls && agent.advancedAgain)
                || !entered.compareAndSet(false, true)) {
            schedule(agent);
            return;
        }
        try {
            agent.advancedAgain = agent.advancedInPoll == polls;
            agent.advancedInPoll = polls;
            touch(agent);
            advanceTouched();
        } finally {
            entered.setRelease(false);
        }
    }

    void touch(Agent agent) {
        if (!agent.touched) {
            touched.add(agent);
            agent.touched = true;
        }
    }

    void add(Agent agent) {
        agent.index = agents.size();
        agents.add(agent);
    }

    void remove(Agent agent) {
        Agent last = agents.removeLast();
        if (!last.equals(agent)) {
            last.index = agent.index;
            agents.set(agent.index, last);
        }
    }
}
