package io.verbs4j;

/** How far a queue pair has been connected. Later releases may add states. */
public enum QpState {
    /** Just created. */
    RESET,
    /** Bound to its port. */
    INIT,
    /** Ready to receive: the peer can read and write. */
    READY_TO_RECEIVE,
    /** Ready to send: requests can be posted. */
    READY_TO_SEND
}
