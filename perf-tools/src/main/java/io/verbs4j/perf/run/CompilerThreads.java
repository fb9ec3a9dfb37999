package io.verbs4j.perf.run;

import io.verbs4j.perf.host.Linux;
import java.nio.file.Path;

/** Asks the kernel what HotSpot's compiler threads are doing. */
final class CompilerThreads {
    private static final Path THREADS = Path.of("/proc/self/task");
    /** The kernel cuts "C2 CompilerThread0" short, and follows the name with the state. R is running or runnable. */
    private static final String RUNNABLE = " CompilerThre) R";

    private CompilerThreads() {}

    /** Whether one has work. A thread that is waiting for a core uses no CPU time, yet counts here. */
    static boolean areBusy() {
        for (String thread : Linux.list(THREADS)) {
            if (Linux.read(THREADS.resolve(thread).resolve("stat")).contains(RUNNABLE)) {
                return true;
            }
        }
        return false;
    }
}
