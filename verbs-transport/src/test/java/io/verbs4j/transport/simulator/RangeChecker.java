package io.verbs4j.transport.simulator;

import java.lang.foreign.MemorySegment;

/** Holds that some memory has the bytes that it should have, for as long as nothing may change them. */
final class RangeChecker {
    private final World world;
    private final SimulatedMemory memory;
    private byte[] expected;
    private String reason;
    private long checkedChanges;

    RangeChecker(World world, SimulatedMemory memory) {
        this.world = world;
        this.memory = memory;
        world.checkers.add(() -> {
            if (expected != null && memory.changes != checkedChanges) {
                check();
            }
        });
    }

    /** Returns null while the bytes may change. */
    byte[] expected() {
        return expected;
    }

    void expect(byte[] bytes, String why) {
        expected = bytes;
        reason = why;
        check();
    }

    void expectNoChange(String why) {
        expect(memory.fetch(0, (int) memory.bytes.byteSize()), why);
    }

    void allowChanges() {
        expected = null;
    }

    private void check() {
        checkedChanges = memory.changes;
        long wrong = memory.bytes.mismatch(MemorySegment.ofArray(expected));
        world.check(wrong < 0, "Byte %d of a range is wrong %s.", wrong, reason);
    }
}
