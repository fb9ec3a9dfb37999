package io.verbs4j;

/** Checks on callers' arguments. */
final class Arguments {
    private Arguments() {}

    static int inRange(String subject, int value, int least, int most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(
                    subject + " must be from " + least + " to " + most + ", not " + value + ".");
        }
        return value;
    }
}
