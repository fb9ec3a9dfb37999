package io.verbs4j.transport;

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
     * Is called first, on both sides of a connection.
     *
     * @param endpoint the new endpoint
     * @throws Exception to end the endpoint
     */
    default void onConnected(Endpoint endpoint) throws Exception {}

    /**
     * Is called last, and exactly once for each endpoint that was connected. Its requests and grants have all ended by then.
     *
     * @param endpoint the endpoint that has ended, which needs no closing
     * @param cause why
     */
    default void onDisconnected(Endpoint endpoint, TransportException cause) {}
}
