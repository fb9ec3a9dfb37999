package io.verbs4j.perf.options;

import io.verbs4j.DmaBufOption;
import io.verbs4j.GpuVendor;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.perf.plan.Mode;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.tools.support.ToolException;
import java.nio.file.Path;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the options that choose the test's memory. */
final class MemoryOptions {
    private MemoryOptions() {}

    /** The payload is what the file of {@code --payload_file_path} holds. */
    static Memory read(Tool tool, Mode mode, Arguments arguments, byte @Nullable [] payload) {

        arguments.refuseTogether(Flag.NULL_REGION, Flag.FILE);
        arguments.refuseTogether(Flag.NULL_REGION, Flag.VALIDATE);
        arguments.refuseTogether(Flag.PAYLOAD, Flag.VALIDATE);
        if (arguments.has(Flag.NULL_REGION) && tool.pingPongs() && mode.verb() == Verb.WRITE) {
            throw new ToolException(
                    "A write into a null region leaves nothing to watch for. Pass --write_with_imm to both sides.");
        }
        Path file = arguments.path(Flag.FILE);
        return new Memory(
                arguments.has(Flag.HUGE_PAGES),
                file == null ? null : new Memory.InFile(file, arguments.number(Flag.FILE_OFFSET, 0, 1L << 60, 0)),
                gpu(tool, mode, arguments),
                arguments.has(Flag.NULL_REGION),
                arguments.has(Flag.ON_DEMAND),
                arguments.has(Flag.REGION_EACH),
                !arguments.has(Flag.STRICT_ORDERING),
                arguments.has(Flag.PAYLOAD) ? payload : null);
    }

    private static Memory.@Nullable OnGpu gpu(Tool tool, Mode mode, Arguments arguments) {
        arguments.refuseTogether(Flag.GPU, Flag.GPU_ADDRESS);
        Flag ofCuda = arguments.has(Flag.GPU_ADDRESS) ? Flag.GPU_ADDRESS : Flag.GPU;
        arguments.refuseTogether(ofCuda, Flag.AMD_GPU);
        boolean amd = arguments.has(Flag.AMD_GPU);
        Flag given = amd ? Flag.AMD_GPU : ofCuda;
        arguments.requireWith(Flag.AMD_DMA_BUF, Flag.AMD_GPU);
        arguments.requireWith(Flag.GPU_DMA_BUF, ofCuda);
        arguments.requireWith(Flag.GPU_MEMORY_TYPE, ofCuda);
        arguments.requireWith(Flag.GPU_PCIE_MAPPING, Flag.GPU_DMA_BUF);
        arguments.requireWith(Flag.GPU_DATA_DIRECT, Flag.GPU_DMA_BUF);
        if (!arguments.has(given)) {
            return null;
        }
        arguments.refuseTogether(given, Flag.FILE);
        arguments.refuseTogether(given, Flag.NULL_REGION);
        arguments.refuseTogether(given, Flag.HUGE_PAGES);
        if (mode.verb().isAtomic()) {
            throw new ToolException("GPU memory is unsupported for atomics. Drop " + given + ".");
        }
        if (tool.pingPongs() && mode.verb() == Verb.WRITE) {
            throw new ToolException(
                    "The CPU cannot watch GPU memory for a write's arrival. Pass --write_with_imm to both sides.");
        }
        if (amd) {
            arguments.refuseTogether(given, Flag.ON_DEMAND);
            return new Memory.OnGpu(
                    GpuVendor.AMD,
                    arguments.integer(given, 0, 1023, 0),
                    null,
                    arguments.has(Flag.AMD_DMA_BUF),
                    Set.of(),
                    false);
        }
        boolean managed = Set.of("1", "managed")
                .contains(arguments.choice(Flag.GPU_MEMORY_TYPE, "0", "0", "device", "1", "managed"));
        if (managed != arguments.has(Flag.ON_DEMAND) || (managed && arguments.has(Flag.GPU_DMA_BUF))) {
            throw new ToolException("Managed memory is registered only by --odp, and device memory never is. Pass"
                    + " '--cuda_mem_type managed --odp' without --use_cuda_dmabuf, or neither.");
        }
        return new Memory.OnGpu(
                GpuVendor.NVIDIA,
                arguments.integer(Flag.GPU, 0, 1023, 0),
                arguments.text(Flag.GPU_ADDRESS),
                arguments.has(Flag.GPU_DMA_BUF),
                dmaBufOptions(arguments),
                managed);
    }

    private static Set<DmaBufOption> dmaBufOptions(Arguments arguments) {
        return arguments.has(Flag.GPU_DATA_DIRECT)
                ? Set.of(DmaBufOption.DATA_DIRECT)
                : arguments.has(Flag.GPU_PCIE_MAPPING) ? Set.of(DmaBufOption.PCIE_MAPPING) : Set.of();
    }
}
