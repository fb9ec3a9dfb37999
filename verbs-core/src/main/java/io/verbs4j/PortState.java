package io.verbs4j;

/** The logical state of a port. */
public enum PortState {
    /** There is no link. */
    DOWN,
    /** The link is up, but no subnet manager has configured the port. */
    INITIALIZING,
    /** The port is configured and about to become active. */
    ARMED,
    /** The port carries traffic. */
    ACTIVE
}
