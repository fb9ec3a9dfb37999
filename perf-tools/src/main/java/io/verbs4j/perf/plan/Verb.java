package io.verbs4j.perf.plan;

/** The operation that a tool measures. */
public enum Verb {
    WRITE("RDMA_Write", "writes", 2),
    READ("RDMA_Read", "reads", 4);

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
}
