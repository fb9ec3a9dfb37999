package io.verbs4j.perf.link;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbs4j.Access;
import io.verbs4j.MemoryRegion;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.perf.plan.ToolException;
import io.verbs4j.perf.plan.Verb;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** One side's memory: for each queue pair, a slot to post from and a slot for the peer to reach. */
public final class Buffers {
    private static final int PAYLOAD_BLOCK = 1 << 16;

    private final ProtectionDomain domain;
    private final Shape shape;
    private final List<Slot> locals;
    private final List<Slot> targets;
    private long fileOffset;

    Buffers(ProtectionDomain domain, Shape shape) {
        this.domain = domain;
        this.shape = shape;
        List<Access> granted = shape.mode().verb().access();
        // A side with one part has one set of slots.
        locals = allocate(shape.posts() ? List.of() : granted);
        targets = shape.posts() && shape.isTarget() ? allocate(granted) : locals;
        // A ping-pong counts in its last byte from zero; other payloads should not look compressible.
        if (!shape.watchesMemory() && shape.memory().file() == null) {
            scramble(shape.mode().verb() == Verb.READ ? targets : locals);
        }
    }

    private List<Slot> allocate(List<Access> granted) {
        List<Access> access = new ArrayList<>(granted);
        if (shape.relaxedOrdering()) {
            access.add(Access.RELAXED_ORDERING);
        }
        if (shape.memory().onDemand()) {
            access.add(Access.ON_DEMAND);
        }
        int count = shape.load().queuePairs();
        int perRegion = shape.memory().regionPerQueuePair() ? 1 : count;
        List<Slot> slots = new ArrayList<>();
        while (slots.size() < count) {
            MemoryRegion region = region(shape.stride() * perRegion, access.toArray(new Access[0]));
            for (int index = 0; index < perRegion; index++) {
                slots.add(new Slot(region, index * shape.stride()));
            }
        }
        return slots;
    }

    private MemoryRegion region(long length, Access[] access) {
        Path path = shape.memory().file();
        if (path == null) {
            return shape.memory().hugePages()
                    ? domain.allocateHugePages(length, access)
                    : domain.allocate(length, access);
        }
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            fileOffset += length;
            if (file.size() < fileOffset) {
                throw new ToolException(path + " has " + file.size() + " bytes, and --mmap needs at least " + fileOffset
                        + ". Lengthen it with 'truncate -s'.");
            }
            return domain.map(file, FileChannel.MapMode.READ_WRITE, fileOffset - length, length, access);
        } catch (IOException failure) {
            throw unmappable(path);
        }
    }

    /** Finds what can be found before there is a peer. */
    public static void check(Memory memory) {
        Path path = memory.file();
        if (path != null && !(Files.isRegularFile(path) && Files.isReadable(path) && Files.isWritable(path))) {
            throw unmappable(path);
        }
    }

    private static ToolException unmappable(Path path) {
        return new ToolException("Cannot map " + path + ". --mmap needs an existing file that we may read and write.");
    }

    private void scramble(List<Slot> slots) {
        byte[] block = new byte[Math.min(PAYLOAD_BLOCK, shape.slot())];
        ThreadLocalRandom.current().nextBytes(block);
        for (Slot slot : slots) {
            for (long at = 0; at < shape.slot(); at += block.length) {
                write(slot, at, block, (int) Math.min(block.length, shape.slot() - at));
            }
        }
    }

    public List<Slot> locals() {
        return locals;
    }

    public List<Slot> targets() {
        return targets;
    }

    public void write(Slot slot, long at, byte[] bytes, int length) {
        MemorySegment.copy(bytes, 0, slot.region().segment(), JAVA_BYTE, slot.offset() + at, length);
    }

    public void read(Slot slot, long at, byte[] into, int length) {
        MemorySegment.copy(slot.region().segment(), JAVA_BYTE, slot.offset() + at, into, 0, length);
    }
}
