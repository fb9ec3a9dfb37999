package io.verbs4j.check.checks;

import io.verbs4j.Access;
import io.verbs4j.CompletionQueue;
import io.verbs4j.CompletionStatus;
import io.verbs4j.CompletionTimeoutException;
import io.verbs4j.Completions;
import io.verbs4j.Device;
import io.verbs4j.FailedCompletionException;
import io.verbs4j.Gpu;
import io.verbs4j.GpuMemory;
import io.verbs4j.GpuRegistration;
import io.verbs4j.MemoryRegion;
import io.verbs4j.Port;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.RcQueuePair;
import io.verbs4j.SendFlags;
import io.verbs4j.VerbsException;
import io.verbs4j.check.model.Finding;
import io.verbs4j.perf.link.Slot;
import io.verbs4j.tools.host.EfaInfo;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.DriverTask;
import io.verbs4j.tools.support.ToolException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Connects two queue pairs of one port, sends random bytes by RDMA write, fetches them back by RDMA read, and compares. */
final class Loopback {
    private static final int LENGTH = 256 * 1024;
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private Loopback() {}

    /** Starts a transfer, whose finding gets the given name. If a GPU is given, the target of the write is in its memory. */
    static DriverTask<Finding> start(String check, PortInfo port, @Nullable Gpu gpu) {
        return new DriverTask<>(port.name(), TIMEOUT, () -> check(check, port, gpu));
    }

    /** Waits for one of several transfers. A driver that does not answer fails it. */
    static Finding finish(String check, DriverTask<Finding> transfer, List<DriverTask<Finding>> all) {
        try {
            return transfer.awaitAmong(all);
        } catch (DriverTask.StuckException stuck) {
            return Finding.damage(check, String.valueOf(stuck.getMessage()), "");
        }
    }

    private static Finding check(String check, PortInfo view, @Nullable Gpu gpu) {
        String subject = view.name() + (gpu == null ? "" : " with " + gpu);
        if (!view.partitions().isEmpty() && view.firstFullPartition().isEmpty()) {
            return Finding.warn(
                    check,
                    subject + " cannot talk to itself, since it is a full member of no partition.",
                    "'verbs4j verify' tests it with a host that is one.");
        }
        try (GpuMemory memory = gpu == null ? null : gpu.allocate(LENGTH);
                Device device = Device.open(view.device())) {
            ProtectionDomain domain = device.createProtectionDomain();
            Access[] access = view.remoteAccess().toArray(Access[]::new);
            Slot remote = new Slot(
                    memory == null ? domain.allocate(LENGTH, access) : domain.register(memory, access), 0, memory);
            if (!transfersIntact(
                    device.port(view.port()), view.firstFullPartition().orElse(0), domain, remote)) {
                return Finding.damage(
                        check,
                        subject + " completed a transfer, but the bytes are wrong or never arrived.",
                        "Do not trust it; see the kernel log"
                                + (gpu == null
                                        ? "."
                                        : ", and turn off PCIe ACS and IOMMU translation between the two."));
            }
            String registration = remote.region()
                    .gpuRegistration()
                    .map(how -> how == GpuRegistration.DMA_BUF ? ", by dma-buf" : ", by peer memory")
                    .orElse("");
            return Finding.pass(
                    check,
                    subject + (view.hasWrites() ? " wrote" : " sent")
                            + (view.hasReads() ? " and read back " : " itself ") + LENGTH + " bytes intact"
                            + registration + ".");
        } catch (VerbsException | IllegalArgumentException failure) {
            if (view.isEfa() && isSilence(failure)) {
                // The rule is the same on every instance of the group, so draining this one would not help.
                return Finding.fail(
                        check,
                        subject + " got no answer from itself. Most often its security group does not admit itself.",
                        EfaInfo.OPEN_THE_GROUP);
            }
            if (failure instanceof FailedCompletionException request
                    && request.status() == CompletionStatus.RETRY_EXCEEDED) {
                // The library's own advice is about a peer, and there is none.
                return Finding.damage(
                        check,
                        subject + " got no answer from itself (IBV_WC_RETRY_EXC_ERR).",
                        "See the kernel log, and check the port's link.");
            }
            // A refusal may come from this process's limits or from a GPU that is in use, but a failed request does
            // not.
            Finding finding = Finding.fail(check, subject + ": " + failure.getMessage(), "");
            return failure instanceof FailedCompletionException || failure instanceof CompletionTimeoutException
                    ? finding.needing(Finding.Action.DRAIN)
                    : finding;
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new ToolException("Interrupted during a transfer.", interrupted);
        }
    }

    private static boolean isSilence(RuntimeException failure) {
        return failure instanceof CompletionTimeoutException
                || (failure instanceof FailedCompletionException request
                        && request.status() == CompletionStatus.RESPONSE_TIMEOUT);
    }

    private static boolean transfersIntact(Port port, int partition, ProtectionDomain domain, Slot remote)
            throws InterruptedException {
        byte[] sent = new byte[LENGTH];
        ThreadLocalRandom.current().nextBytes(sent);
        Slot local = new Slot(domain.allocate(2L * LENGTH), 0, null);
        local.write(0, sent, LENGTH);
        if (port.device().attributes().srd().isPresent()) {
            new SrdLoopback(port, domain, TIMEOUT).thereAndBack(local.region(), remote.region(), LENGTH);
        } else {
            writeAndReadBack(QpOptions.on(port).partitionKeyIndex(partition), domain, local.region(), remote.region());
        }

        byte[] written = new byte[LENGTH];
        byte[] readBack = new byte[LENGTH];
        remote.read(0, written, LENGTH);
        local.read(LENGTH, readBack, LENGTH);
        return Arrays.equals(sent, written) && Arrays.equals(sent, readBack);
    }

    private static void writeAndReadBack(
            QpOptions path, ProtectionDomain domain, MemoryRegion local, MemoryRegion remote)
            throws InterruptedException {
        CompletionQueue completions = path.port().device().createCompletionQueue(4);
        QpOptions options = path.completions(completions).sendDepth(2).receiveDepth(1);
        RcQueuePair requester = domain.createRcQueuePair(options);
        RcQueuePair responder = domain.createRcQueuePair(options);
        requester.connect(responder.localAddress());
        responder.connect(requester.localAddress());
        requester.write(0, local, 0, LENGTH, remote.remoteView(), 0, SendFlags.NONE);
        requester.read(0, local, LENGTH, LENGTH, remote.remoteView(), 0, SendFlags.SIGNALED);
        Completions done = completions.newBuffer(1);
        completions.await(done, TIMEOUT);
        done.next();
        done.requireSuccess();
    }
}
