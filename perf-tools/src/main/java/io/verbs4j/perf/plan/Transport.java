package io.verbs4j.perf.plan;

/** The types of queue pair. */
public enum Transport {
    RC(0),
    UC(1),
    UD(2);

    private final int wireCode;

    Transport(int wireCode) {
        this.wireCode = wireCode;
    }

    /** Its number in perftest's parameter block. */
    public int wireCode() {
        return wireCode;
    }

    public boolean offers(Verb verb) {
        return this == RC || verb.sends() || (this == UC && !verb.fetches());
    }
}
