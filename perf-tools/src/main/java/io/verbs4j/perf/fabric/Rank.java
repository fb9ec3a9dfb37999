package io.verbs4j.perf.fabric;

import io.verbs4j.perf.support.ToolException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds this process's place in the list of hosts. */
public final class Rank {
    /** mpirun comes first, since it may run inside a Slurm job or a pod, whose variables then describe the launcher. */
    private static final List<String> VARIABLES =
            List.of("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID", "JOB_COMPLETION_INDEX");

    private Rank() {}

    public static int of(@Nullable Integer given, Map<String, String> environment, int hosts) {
        String source = given != null
                ? "--rank"
                : VARIABLES.stream()
                        .filter(environment::containsKey)
                        .findFirst()
                        .orElseThrow(
                                () -> new ToolException(
                                        "This process has no rank. Start it from an Indexed Job, srun or mpirun, or pass --rank."));
        String text = given != null ? given.toString() : String.valueOf(environment.get(source));
        if (!text.matches("[0-9]{1,9}") || Integer.parseInt(text) >= hosts) {
            throw new ToolException(source + " is '" + text + "', but --peers has ranks 0 to " + (hosts - 1)
                    + ". Start one process for each host.");
        }
        return Integer.parseInt(text);
    }
}
