package io.verbs4j;

/** The logical state of a port. In C this is {@code ibv_port_state}. */
public enum PortState {
    /** There is no link. In C this is {@code IBV_PORT_DOWN}. */
    DOWN,
    /** The link is up, but no subnet manager has configured the port. In C this is {@code IBV_PORT_INIT}. */
    INITIALIZING,
    /** The port is configured and about to become active. In C this is {@code IBV_PORT_ARMED}. */
    ARMED,
    /** The port carries traffic. In C this is {@code IBV_PORT_ACTIVE}. */
    ACTIVE
}
