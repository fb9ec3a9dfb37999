package io.verbs4j.transport.internal.nic;

import io.verbs4j.transport.internal.wire.Route;

/** One engine's completion queue on one port. Only that engine polls it. */
public interface LinkQueue {
    /** Creates a link that can take receives. It takes a while, and any thread may call it. */
    Link createLink(Route route, Link.Listener listener);

    /** Creates a door, as {@link #createLink} does a link. */
    Door createDoor(Route route, Link.Listener listener);

    /** Hands some completions to their links' listeners, and returns how many. It never waits. */
    int poll();

    /** Has the queue's action run when the next completion comes. The caller polls once more before it sleeps. */
    void requestNotification();

    /** Fails every link if the device has failed, which no completion tells. */
    void checkDevice();
}
