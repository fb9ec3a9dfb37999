package io.verbs4j.perf.plan;

/** The unit of printed bandwidth. */
public enum Unit {
    GIGABITS("Gb/sec", 1e9 / 8),
    MEBIBYTES("MiB/sec", 1 << 20);

    private final String label;
    private final double bytes;

    Unit(String label, double bytes) {
        this.label = label;
        this.bytes = bytes;
    }

    /** The unit in which so many bytes a second come to about this figure. The two are 119 times apart. */
    public static Unit thatGives(double figure, double bytesPerSecond) {
        return figure < 10 * GIGABITS.of(bytesPerSecond) ? GIGABITS : MEBIBYTES;
    }

    public String label() {
        return label;
    }

    public double of(double bytesPerSecond) {
        return bytesPerSecond / bytes;
    }
}
