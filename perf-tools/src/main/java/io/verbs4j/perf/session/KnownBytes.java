package io.verbs4j.perf.session;

import io.verbs4j.perf.link.Slot;
import java.util.Arrays;
import java.util.Random;

/** The bytes that each validated message of one size from one side has. Both sides can work them out. */
final class KnownBytes {
    private static final int BLOCK = 1 << 16;

    /** Each block of a long message starts further into the same random bytes, so that a block in the wrong place shows. */
    private static final int SHIFTS = 251;

    /** What lies at a place where a message may have landed. */
    record Damage(long wrong, long untouched) {
        static final Damage NONE = new Damage(0, 0);

        Damage plus(Damage other) {
            return new Damage(wrong + other.wrong, untouched + other.untouched);
        }

        /** Whether some bytes have not arrived, and all the others are right. */
        boolean isOnlyMissing() {
            return wrong > 0 && wrong == untouched;
        }

        String describe() {
            return wrong + " of the bytes " + (isOnlyMissing() ? "never arrived" : "are wrong");
        }
    }

    /** How many bytes of a message it covers. */
    final int length;

    private final byte[] bytes;
    private final byte[] scratch;

    KnownBytes(int size, int length, boolean fromListener) {
        this.length = length;
        scratch = new byte[Math.min(length, BLOCK)];
        bytes = new byte[scratch.length + SHIFTS];
        new Random(2L * size + (fromListener ? 1 : 0)).nextBytes(bytes);
    }

    private static int shiftAt(long at) {
        return (int) (at / BLOCK % SHIFTS);
    }

    void fill(Slot slot, long place) {
        write(slot, place, 0);
    }

    /** Writes the complement of each byte, so that none can pass for one that has arrived. */
    void erase(Slot slot, long place) {
        write(slot, place, -1);
    }

    private void write(Slot slot, long place, int flipped) {
        for (long at = 0; at < length; at += BLOCK) {
            int count = (int) Math.min(BLOCK, length - at);
            int shift = shiftAt(at);
            for (int index = 0; index < count; index++) {
                scratch[index] = (byte) (bytes[shift + index] ^ flipped);
            }
            slot.write(place + at, scratch, count);
        }
    }

    Damage examine(Slot slot, long place) {
        long wrong = 0;
        long untouched = 0;
        for (long at = 0; at < length; at += BLOCK) {
            int count = (int) Math.min(BLOCK, length - at);
            int shift = shiftAt(at);
            slot.read(place + at, scratch, count);
            for (int index = Arrays.equals(scratch, 0, count, bytes, shift, shift + count) ? count : 0;
                    index < count;
                    index++) {
                wrong += scratch[index] == bytes[shift + index] ? 0 : 1;
                untouched += scratch[index] == (byte) ~bytes[shift + index] ? 1 : 0;
            }
        }
        return wrong == 0 ? Damage.NONE : new Damage(wrong, untouched);
    }
}
