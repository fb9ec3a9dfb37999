package io.verbs4j.perf.inspect;

import io.verbs4j.Access;
import io.verbs4j.CompletionQueue;
import io.verbs4j.Completions;
import io.verbs4j.Device;
import io.verbs4j.Gpu;
import io.verbs4j.GpuMemory;
import io.verbs4j.GpuRegistration;
import io.verbs4j.Port;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.RcQueuePair;
import io.verbs4j.SendFlags;
import io.verbs4j.VerbsException;
import io.verbs4j.perf.host.PortView;
import io.verbs4j.perf.link.Slot;
import io.verbs4j.perf.support.ToolException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Moves bytes between two queue pairs of one port, there by a write and back by a read, and checks them. */
final class Loopback {
    private static final int LENGTH = 256 * 1024;
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private Loopback() {}

    /** The far buffer is the GPU's, if one is given. */
    static Finding check(String check, PortView view, @Nullable Gpu gpu) {
        String subject = view.name() + (gpu == null ? "" : " with " + gpu);
        try (GpuMemory memory = gpu == null ? null : gpu.allocate(LENGTH);
                Device device = Device.open(view.device())) {
            ProtectionDomain domain = device.createProtectionDomain();
            Access[] access = {Access.REMOTE_READ, Access.REMOTE_WRITE};
            Slot far = new Slot(
                    memory == null ? domain.allocate(LENGTH, access) : domain.register(memory, access), 0, memory);
            if (!carriesBytes(device.port(view.number()), domain, far)) {
                return Finding.fail(
                        check,
                        subject
                                + " completed a transfer, but the bytes are wrong or never arrived. Do not trust it; see the kernel log"
                                + (gpu == null
                                        ? "."
                                        : ", and turn off PCIe ACS and IOMMU translation between the two."));
            }
            String way = far.region()
                    .gpuRegistration()
                    .map(how -> how == GpuRegistration.DMA_BUF ? ", by dma-buf" : ", by peer memory")
                    .orElse("");
            return Finding.pass(check, subject + " wrote and read back " + LENGTH + " bytes intact" + way + ".");
        } catch (VerbsException | IllegalArgumentException failure) {
            return Finding.fail(check, subject + ": " + failure.getMessage());
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new ToolException("Interrupted during a transfer.", interrupted);
        }
    }

    private static boolean carriesBytes(Port port, ProtectionDomain domain, Slot far) throws InterruptedException {
        CompletionQueue completions = port.device().createCompletionQueue(4);
        QpOptions options =
                QpOptions.on(port).completions(completions).sendDepth(2).receiveDepth(1);
        RcQueuePair sender = domain.createRcQueuePair(options);
        RcQueuePair target = domain.createRcQueuePair(options);
        sender.connect(target.localAddress());
        target.connect(sender.localAddress());

        byte[] sent = new byte[LENGTH];
        ThreadLocalRandom.current().nextBytes(sent);
        Slot near = new Slot(domain.allocate(2L * LENGTH), 0, null);
        near.write(0, sent, LENGTH);
        sender.write(0, near.region(), 0, LENGTH, far.region().remoteView(), 0, SendFlags.NONE);
        sender.read(0, near.region(), LENGTH, LENGTH, far.region().remoteView(), 0, SendFlags.SIGNALED);
        Completions done = completions.newBuffer(1);
        completions.await(done, PATIENCE);
        done.next();
        done.requireSuccess();

        byte[] there = new byte[LENGTH];
        byte[] back = new byte[LENGTH];
        far.read(0, there, LENGTH);
        near.read(LENGTH, back, LENGTH);
        return Arrays.equals(sent, there) && Arrays.equals(sent, back);
    }
}
