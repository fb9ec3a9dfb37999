package io.verbs4j.bench.versus;

import io.verbs4j.bench.micro.Loopback;

/** The Java twin of c_loop.c: {@code ApiLoop DEVICE GROUP} warms up, then prints Mpps. */
public final class ApiLoop {
    private static final int GROUPS_PER_CLOCK_READING = 100;

    private ApiLoop() {}

    public static void main(String[] arguments) throws InterruptedException {
        int group = Integer.parseInt(arguments[1]);
        try (Loopback loopback = new Loopback(arguments[0])) {
            millionsPerSecond(loopback, group, 1_000_000_000);
            System.out.println(millionsPerSecond(loopback, group, 500_000_000));
        }
    }

    private static double millionsPerSecond(Loopback loopback, int group, long nanos) throws InterruptedException {
        long start = System.nanoTime();
        long elapsed = 0;
        long groups = 0;
        while (elapsed < nanos) {
            postAndPoll(loopback, group);
            groups += GROUPS_PER_CLOCK_READING;
            elapsed = System.nanoTime() - start;
        }
        return groups * group * 1e3 / elapsed;
    }

    private static void postAndPoll(Loopback loopback, int group) throws InterruptedException {
        for (int pass = 0; pass < GROUPS_PER_CLOCK_READING; pass++) {
            loopback.postAndPoll(group);
        }
    }
}
