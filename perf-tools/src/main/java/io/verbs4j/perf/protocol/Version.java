package io.verbs4j.perf.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.PeerException;
import java.util.Arrays;

/**
 * A peer's version. perftest compares the number as a decimal fraction, so 6.3 is newer than 6.29, and ignores the rest
 * of the field, where our tools put their mark and the revision of their extension.
 */
public record Version(double number, boolean verbs4j) {
    /** A server sees the client's parameter block first, and so can answer one of any length. */
    public static final String NEWEST = "6.29";

    public static final int BYTES = 16;

    /** The newest version that no C server expects a parameter block from, since a client must guess its length. */
    private static final String AS_CLIENT = "6.27";

    private static final String MARK = "\0verbs4j";
    /** Two sides speak the lower of their revisions, and this is the first. */
    private static final char REVISION = 1;

    private static final double OLDEST = 5.70;
    private static final double FIRST_WITH_BLOCK = 6.28;
    private static final double FIRST_WITH_LONG_KEYS = 6.29;

    /** Trades versions, and extends the protocol if the peer is one of ours. */
    public static Version trade(ControlChannel channel) {
        String ours = (channel.isClient() ? AS_CLIENT : NEWEST) + MARK + REVISION;
        Version theirs = parse(channel.exchange(Arrays.copyOf(ours.getBytes(US_ASCII), BYTES)));
        if (theirs.verbs4j) {
            channel.extend();
        }
        return theirs;
    }

    /** Trades versions for a subcommand that perftest lacks. */
    public static void requireVerbs4j(ControlChannel channel, String command) {
        if (!trade(channel).verbs4j) {
            throw new PeerException(
                    "The peer at " + channel.peer() + " is C perftest. Run 'verbs4j " + command + "' on both sides.");
        }
    }

    public static boolean opens(byte[] field) {
        return new String(field, US_ASCII).matches("(?s)[0-9]+\\.[0-9]+\0.*");
    }

    public static Version parse(byte[] field) {
        if (!opens(field)) {
            throw new PeerException("The peer opened with " + PeerException.printable(field)
                    + ", not a perftest version. Check that the host and -p lead to a perftest or verbs4j tool.");
        }
        String text = new String(field, US_ASCII);
        int end = text.indexOf('\0');
        double number = Double.parseDouble(text.substring(0, end));
        if (number < OLDEST) {
            throw new PeerException(
                    "The peer is perftest " + text.substring(0, end) + ". Upgrade it to 5.70 or later.");
        }
        return new Version(number, text.startsWith(MARK, end));
    }

    /** Whether this peer trades parameter blocks with us. 6.28 does so whatever we announced. */
    public boolean tradesBlockWith(boolean weAreClient) {
        return !verbs4j && (weAreClient ? number == FIRST_WITH_BLOCK : number >= FIRST_WITH_BLOCK);
    }

    public boolean hasLongBinaryKeys() {
        return number >= FIRST_WITH_LONG_KEYS;
    }
}
