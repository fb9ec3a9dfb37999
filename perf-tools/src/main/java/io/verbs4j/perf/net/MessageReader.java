package io.verbs4j.perf.net;

import java.util.Iterator;
import java.util.List;

/** Reads a verbs4j peer's words in order, checking each. */
public final class MessageReader {
    private final Iterator<String> rest;

    public MessageReader(List<String> words) {
        rest = words.iterator();
    }

    /** Shortens a text, so that a few fit one message. */
    public static String cut(String text, int characters) {
        return text.length() <= characters ? text : text.substring(0, characters) + "...";
    }

    public String text() {
        if (!rest.hasNext()) {
            throw PeerException.garbled();
        }
        return rest.next();
    }

    public boolean flag() {
        return text().equals("true");
    }

    /** A number from 0 to this. */
    public double number(double most) {
        try {
            double value = Double.parseDouble(text());
            if (value >= 0 && value <= most) {
                return value;
            }
        } catch (NumberFormatException notANumber) {
            // It is as garbled as one out of range.
        }
        throw PeerException.garbled();
    }
}
