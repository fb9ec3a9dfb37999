package io.verbs4j.perf.protocol;

import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Unit;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.tools.net.ConnectionPlan;
import io.verbs4j.tools.net.ControlChannel;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The block of options that perftest 6.28 and later exchange with their peer. They refuse to run if any differs. */
final class ParameterBlock {
    private static final int SHORT_FORM = 312;
    private static final int LONG_FORM = 320;
    private static final int LONGEST_FORM = 4096;
    private static final int DEVICE_READS_OFFSET = 224;
    private static final int SECONDS_WHEN_NOT_TIMED = 5;

    private enum Field {
        RUN_MODE(0, 4, "the sizes", "one size|-a|--run_infinitely"),
        TRANSPORT(4, 4, "-c", "RC|UC|UD|raw Ethernet|XRC|DC|SRD"),
        VERB(8, 4, "the verb", "send|send with immediate|write|write with immediate|read|atomic"),
        TEST(12, 4, "the test", "latency|bandwidth"),
        ATOMIC(16, 4, "-A", "CMP_AND_SWAP|FETCH_AND_ADD"),
        BOUND(20, 4, "the bound", "-n|-D"),
        UNIT(24, 4, "--report_gbits", "on|off"),
        SIZE(32, 8, "-s", ""),
        ITERATIONS(40, 8, "-n", ""),
        ENCRYPTION(48, 4, "--aes_xts", "off|on"),
        QUEUE_PAIRS(52, 4, "-q", ""),
        SECONDS(56, 4, "-D", ""),
        RDMA_CM(60, 4, "-z", "off|on"),
        // The field at offset 64 is meant for --write_with_imm, but perftest leaves it 0 and sets VERB instead.
        NO_REORDERING(68, 4, "enhanced reordering", "on|off"),
        SIGNATURES(72, 4, "signature offload", "off|on"),
        VALIDATION(76, 4, "--data_validation", "off|on");

        final int offset;
        final int bytes;
        final String subject;
        /** The names of the values 0, 1 and so on, with "|" between them. It is empty for a plain number. */
        final String names;

        Field(int offset, int bytes, String subject, String names) {
            this.offset = offset;
            this.bytes = bytes;
            this.subject = subject;
            this.names = names;
        }

        long get(ByteBuffer block) {
            return bytes == Long.BYTES ? block.getLong(offset) : block.getInt(offset);
        }

        void put(ByteBuffer block, long value) {
            if (bytes == Long.BYTES) {
                block.putLong(offset, value);
            } else {
                block.putInt(offset, (int) value);
            }
        }

        String describe(long value) {
            String[] choices = names.split("\\|", -1);
            return !names.isEmpty() && value >= 0 && value < choices.length
                    ? choices[(int) value]
                    : Long.toString(value);
        }
    }

    private ParameterBlock() {}

    /** Exchanges blocks, fails if they differ, and returns the unit in which the peer reports bandwidth. Under -a, the size may exceed the last one that runs. */
    static Unit exchange(ControlChannel channel, Plan plan, int size, int deviceReads) {
        byte[] message = new byte[LONG_FORM];
        ByteBuffer ours = ByteBuffer.wrap(message);
        encode(plan, size, deviceReads, ours);
        ByteBuffer theirs;
        if (channel.isClient()) {
            theirs = ByteBuffer.wrap(channel.exchange(message));
        } else {
            // The length depends on the client's version and on how it was compiled; it sends the block in one write
            // and then waits.
            channel.peek(SHORT_FORM, channel.stepTimeout());
            int available = channel.available();
            int length = available > SHORT_FORM ? Math.clamp(available, LONG_FORM, LONGEST_FORM) : SHORT_FORM;
            theirs = ByteBuffer.wrap(channel.receive(length, channel.stepTimeout()));
            for (Field field : Field.values()) {
                if (isChosenByClient(field, plan)) {
                    field.put(ours, field.get(theirs));
                }
            }
            // A later version's further options go back as they came, since it refuses any other value.
            byte[] answer = theirs.array().clone();
            System.arraycopy(message, 0, answer, 0, Math.min(length, LONG_FORM));
            channel.send(answer);
        }
        requireEqual(ours, theirs);
        return Field.UNIT.get(theirs) == 0 ? Unit.GIGABITS : Unit.MEBIBYTES;
    }

    /** Returns whether the server echoes the client's value, because the field does not affect what the server does. */
    private static boolean isChosenByClient(Field field, Plan plan) {
        boolean runLength = field == Field.BOUND || field == Field.ITERATIONS || field == Field.SECONDS;
        return field == Field.UNIT || field == Field.NO_REORDERING || (runLength && plan.isPassive());
    }

    private static void encode(Plan plan, int size, int deviceReads, ByteBuffer block) {
        Load load = plan.load();
        block.duplicate().order(ByteOrder.nativeOrder()).putInt(DEVICE_READS_OFFSET, Math.max(1, deviceReads));
        Verb verb = plan.mode().verb();
        Field.RUN_MODE.put(block, load.bound().endless() ? 2 : load.sizes().all() ? 1 : 0);
        Field.TRANSPORT.put(block, plan.mode().transport().wireCode());
        Field.VERB.put(block, verb.wireCode());
        Field.TEST.put(block, plan.tool().measuresBandwidth() ? 1 : 0);
        Field.ATOMIC.put(block, verb == Verb.FETCH_AND_ADD ? 1 : 0);
        Field.BOUND.put(block, load.isTimed() ? 1 : 0);
        Field.UNIT.put(block, plan.reporting().unit() == Unit.GIGABITS ? 0 : 1);
        Field.SIZE.put(block, size);
        Field.ITERATIONS.put(block, load.bound().iterations());
        Field.NO_REORDERING.put(block, plan.link().overrides().placesInOrder() ? 1 : 0);
        Field.QUEUE_PAIRS.put(block, load.queuePairs());
        Field.SECONDS.put(block, load.isTimed() ? load.bound().seconds() : SECONDS_WHEN_NOT_TIMED);
        Field.RDMA_CM.put(block, plan.connectionPlan().carrier() == ConnectionPlan.Carrier.TCP ? 0 : 1);
    }

    private static void requireEqual(ByteBuffer ours, ByteBuffer theirs) {
        Differences differences = new Differences();
        for (Field field : Field.values()) {
            differences.compare(field.subject, field.describe(field.get(ours)), field.describe(field.get(theirs)));
        }
        differences.requireNone();
    }
}
