package io.verbs4j.bench.transport;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Collectors;

/** Runs one contender's measurement, and prints its figures on a line that starts with "result". */
public final class Workload {
    /** The size of every message. */
    static final int MESSAGE_BYTES = 64;

    private static final Duration WARM_UP = Duration.ofSeconds(3);
    private static final Duration MEASURED = Duration.ofSeconds(2);

    /** Does a little of the work, and returns how many operations have been completed so far. */
    interface Step {
        long run() throws Exception;
    }

    private Workload() {}

    /** The arguments are the workload's name and the device. */
    public static void main(String[] arguments) throws Exception {
        String device = arguments[1];
        double[] figures = switch (arguments[0]) {
            case "messages" -> new TransportWorkloads(device, 1).messages();
            case "driven-messages" -> new TransportWorkloads(device, 0).messages();
            case "round-trips" -> new TransportWorkloads(device, 1).roundTrips();
            case "driven-round-trips" -> new TransportWorkloads(device, 0).roundTrips();
            case "copied-stream" -> new TransportWorkloads(device, 1).copiedStream();
            case "pooled-stream" -> new TransportWorkloads(device, 1).pooledStream();
            case "reads" -> new TransportWorkloads(device, 1).reads();
            case "idle-1000" -> new TransportWorkloads(device, 1).idleEndpoints(1000);
            case "idle-5000" -> new TransportWorkloads(device, 1).idleEndpoints(5000);
            case "raw-messages" -> measure(new RawMessages(device)::step);
            case "jucx-messages" -> measure(new JucxWorkloads()::stream);
            case "jucx-round-trips" -> measure(new JucxWorkloads()::pingPong);
            default -> throw new IllegalArgumentException("There is no workload " + arguments[0] + ".");
        };
        System.out.println(
                "result " + Arrays.stream(figures).mapToObj(Double::toString).collect(Collectors.joining(" ")));
        Runtime.getRuntime().halt(0); // The kernel frees everything, and UCX's exit handlers would complain of that.
    }

    /** Returns the operations a second, and the bytes that all threads together allocated for each. */
    static double[] measure(Step step) throws Exception {
        com.sun.management.ThreadMXBean threads =
                ManagementFactory.getPlatformMXBean(com.sun.management.ThreadMXBean.class);
        long countBefore = runFor(WARM_UP, step);
        long start = System.nanoTime();
        long bytesBefore = threads.getTotalThreadAllocatedBytes();
        double count = (double) (runFor(MEASURED, step) - countBefore);
        return new double[] {
            count * 1e9 / (double) (System.nanoTime() - start),
            (double) (threads.getTotalThreadAllocatedBytes() - bytesBefore) / count
        };
    }

    private static long runFor(Duration time, Step step) throws Exception {
        long count = 0;
        for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() - end < 0; ) {
            count = step.run();
        }
        return count;
    }
}
