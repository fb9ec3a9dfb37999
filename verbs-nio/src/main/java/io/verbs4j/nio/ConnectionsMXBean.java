package io.verbs4j.nio;

import java.util.List;

/** The paths that this JVM's socket channels have taken. Its name is {@code io.verbs4j:type=Connections}. */
public interface ConnectionsMXBean {
    /** {@return how many connections have gone over RDMA so far} */
    long getRdmaConnections();

    /** {@return how many connections have fallen back to TCP so far} */
    long getTcpConnections();

    /** {@return a line for each open connection, with its addresses and its path, and for TCP the reason} */
    List<String> getOpenConnections();
}
