package io.verbs4j.internal.runtime;

/** Checks on callers' arguments. */
public final class Arguments {
    private Arguments() {}

    public static int inRange(String subject, int value, int least, int most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(
                    subject + " must be from " + least + " to " + most + ", not " + value + ".");
        }
        return value;
    }

    public static void requireWithin(long offset, long length, long size) {
        if ((offset | length) < 0 || offset > size - length) {
            throw outside(offset, length, size);
        }
    }

    private static IndexOutOfBoundsException outside(long offset, long length, long size) {
        return new IndexOutOfBoundsException(
                length + " bytes at offset " + offset + " are outside a region of " + size + " bytes.");
    }
}
