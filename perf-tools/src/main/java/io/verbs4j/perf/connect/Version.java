package io.verbs4j.perf.connect;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;

/** A perftest version. The tools compare it as a decimal fraction, so 6.3 is newer than 6.29. */
record Version(double number) {
    static final int BYTES = 16;

    /** The newest version that no C server expects a parameter block from, since a client must guess its length. */
    private static final String AS_CLIENT = "6.27";

    /** A server sees the client's block first, and so can answer one of any length. */
    private static final String AS_SERVER = "6.29";

    private static final double OLDEST = 5.70;
    private static final double FIRST_WITH_BLOCK = 6.28;

    static byte[] announcement(boolean client) {
        return Arrays.copyOf((client ? AS_CLIENT : AS_SERVER).getBytes(US_ASCII), BYTES);
    }

    static Version parse(byte[] field) {
        String text = new String(field, US_ASCII);
        int end = text.indexOf('\0');
        if (end < 0 || !text.substring(0, end).matches("[0-9]+\\.[0-9]+")) {
            throw new PeerException("The peer opened with " + PeerException.printable(field)
                    + ", not a perftest version. Check that the host and -p lead to a perftest or verbs4j tool.");
        }
        double number = Double.parseDouble(text.substring(0, end));
        if (number < OLDEST) {
            throw new PeerException(
                    "The peer is perftest " + text.substring(0, end) + ". Upgrade it to 5.70 or later.");
        }
        return new Version(number);
    }

    /** Whether a peer of this version trades parameter blocks with us. 6.28 does so whatever we announced. */
    boolean tradesBlockWith(boolean weAreClient) {
        return weAreClient ? number == FIRST_WITH_BLOCK : number >= FIRST_WITH_BLOCK;
    }
}
