package io.verbs4j.perf.net;

import io.verbs4j.perf.support.ToolException;

/** The peer left, fell silent or sent something that does not belong. */
public final class PeerException extends ToolException {
    private static final long serialVersionUID = 1;

    public static final String SAME_OPTIONS =
            "Both sides need the same tool and the same -s, -a, -b, -c, -q, -n and -D.";

    public PeerException(String message) {
        super(message);
    }

    public static PeerException garbled() {
        return new PeerException(
                "The peer sent a message that makes no sense. Check that both sides have the same release of verbs4j.");
    }

    /** Keeps a verbs4j peer's text from driving the terminal. */
    public static String harmless(String text) {
        return text.replaceAll("\\p{C}", "?");
    }

    /** Shows a peer's bytes without letting them drive the terminal. */
    public static String printable(byte[] bytes) {
        StringBuilder text = new StringBuilder("'");
        for (int index = 0; index < Math.min(bytes.length, 24); index++) {
            text.append(bytes[index] >= ' ' && bytes[index] <= '~' ? (char) bytes[index] : '?');
        }
        return text.append(bytes.length > 24 ? "...'" : "'").toString();
    }
}
