package io.verbs4j.perf.plan;

import io.verbs4j.Access;
import io.verbs4j.Operation;
import java.util.List;

/** The operation that a tool measures. */
public enum Verb {
    SEND("Send", "sends", 0),
    SEND_WITH_IMMEDIATE("Send_imm", "sends", 1),
    WRITE("RDMA_Write", "writes", 2),
    WRITE_WITH_IMMEDIATE("RDMA_Write_imm", "writes", 3),
    READ("RDMA_Read", "reads", 4),
    CMP_AND_SWAP("Atomic CMP_AND_SWAP", "atomics", 5),
    FETCH_AND_ADD("Atomic FETCH_AND_ADD", "atomics", 5);

    private final String title;
    private final String plural;
    private final int wireCode;

    Verb(String title, String plural, int wireCode) {
        this.title = title;
        this.plural = plural;
        this.wireCode = wireCode;
    }

    public String title() {
        return title;
    }

    public String plural() {
        return plural;
    }

    /** The verb's number in perftest's parameter block. */
    public int wireCode() {
        return wireCode;
    }

    public Operation operation() {
        return switch (this) {
            case SEND, SEND_WITH_IMMEDIATE -> Operation.SEND;
            case WRITE, WRITE_WITH_IMMEDIATE -> Operation.WRITE;
            case READ -> Operation.READ;
            case CMP_AND_SWAP -> Operation.COMPARE_AND_SWAP;
            case FETCH_AND_ADD -> Operation.FETCH_AND_ADD;
        };
    }

    /** Whether the data lands in a receive's buffer. */
    public boolean sends() {
        return this == SEND || this == SEND_WITH_IMMEDIATE;
    }

    public boolean isAtomic() {
        return this == CMP_AND_SWAP || this == FETCH_AND_ADD;
    }

    /** Whether the data comes back to the side that posts. */
    public boolean fetches() {
        return this == READ || isAtomic();
    }

    /** Whether each message takes one of the peer's receives. */
    public boolean needsReceives() {
        return sends() || this == WRITE_WITH_IMMEDIATE;
    }

    /** All that the peer must be granted. */
    public List<Access> access() {
        if (sends()) {
            return List.of();
        }
        return List.of(isAtomic() ? Access.REMOTE_ATOMIC : this == READ ? Access.REMOTE_READ : Access.REMOTE_WRITE);
    }
}
