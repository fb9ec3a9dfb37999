package io.verbs4j.transport;

import java.net.InetSocketAddress;

/**
 * Hears what happens on endpoints. For one endpoint its methods are called one at a time, and in order. They may block, which
 * slows only that endpoint's sender. If one throws, that endpoint ends.
 */
@FunctionalInterface
public interface Handler {
    /**
     * Takes a message.
     *
     * @param endpoint where it came from
     * @param message valid only on this thread, and until this method returns
     * @throws Exception to end the endpoint
     */
    void onMessage(Endpoint endpoint, Message message) throws Exception;

    /**
     * Is asked when a client dials a listener, before any memory or queue is created for it. It may be asked for several clients
     * at once.
     *
     * @param client the client's address and TCP port
     * @return whether to serve it; if not, its attempt fails with {@code UNREACHABLE}
     */
    default boolean accepts(InetSocketAddress client) {
        return true;
    }

    /**
     * Is called first, on both sides of a connection.
     *
     * @param endpoint the new endpoint
     * @throws Exception to end the endpoint
     */
    default void onConnected(Endpoint endpoint) throws Exception {}

    /**
     * Is called after the last message, if the peer has {@linkplain Endpoint#shutdownOutput shut its output down}. It still takes
     * messages.
     *
     * @param endpoint the endpoint, which stays open
     * @throws Exception to end the endpoint
     */
    default void onEndOfInput(Endpoint endpoint) throws Exception {}

    /**
     * Is called when a port no longer leads to the peer. The endpoint goes on over its other rails, or waits for one to come back.
     * This call and {@link #onRailAdded} pass the messages that wait, and come to a paused endpoint too.
     *
     * @param endpoint the endpoint, which stays open
     * @param port its name in {@link Endpoint#rails()}
     * @param cause a sentence that says why
     * @throws Exception to end the endpoint
     */
    default void onRailLost(Endpoint endpoint, String port, String cause) throws Exception {}

    /**
     * Is called when a port has come back, or has been found to lead to the peer after the endpoint had opened.
     *
     * @param endpoint the endpoint
     * @param port its name in {@link Endpoint#rails()}
     * @throws Exception to end the endpoint
     */
    default void onRailAdded(Endpoint endpoint, String port) throws Exception {}

    /**
     * Is called last, and exactly once for each endpoint that was connected. Its requests and grants have all ended by then.
     *
     * @param endpoint the endpoint that has ended, which needs no closing
     * @param cause why
     */
    default void onDisconnected(Endpoint endpoint, TransportException cause) {}
}
