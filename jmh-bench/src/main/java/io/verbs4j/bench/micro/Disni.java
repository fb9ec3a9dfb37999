package io.verbs4j.bench.micro;

import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.SVCPollCq;
import com.ibm.disni.verbs.SVCPostSend;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** The data-path calls of {@link Verbs} through DiSNI 2.1, whose prepared calls are patched and run again. */
@Fork(
        value = 5,
        jvmArgsPrepend = {"--enable-native-access=ALL-UNNAMED", "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED"})
public class Disni extends DeviceBenchmark {
    private static final long MAX_EMPTY_POLLS = 1L << 30;

    /** An IP address of the device, by which DiSNI finds it. */
    @Param("127.0.0.1")
    public String address = "";

    private final IbvWC[] done = new IbvWC[Loopback.LIST];
    private DisniLoopback loopback;
    private SVCPostSend single;
    private SVCPostSend list;
    private SVCPollCq poll;

    /** Whether the JVM's library path, which LD_LIBRARY_PATH extends, has DiSNI's native half. */
    static boolean isInstalled() {
        return Stream.of(System.getProperty("java.library.path", "").split(":"))
                .anyMatch(directory -> Files.exists(Path.of(directory, "libdisni.so")));
    }

    @Setup
    public void open() throws IOException {
        loopback = new DisniLoopback(address);
        Arrays.setAll(done, index -> new IbvWC());
        single = prepareWrites(1);
        list = prepareWrites(Loopback.LIST);
        poll = loopback.queue.poll(done, done.length);
    }

    private SVCPostSend prepareWrites(int count) throws IOException {
        List<IbvSendWR> writes = new ArrayList<>();
        while (writes.size() < count) {
            IbvSge element = new IbvSge();
            element.setAddr(loopback.region.getAddr());
            element.setLength(Loopback.MESSAGE_BYTES);
            element.setLkey(loopback.region.getLkey());
            IbvSendWR write = new IbvSendWR();
            write.setOpcode(IbvSendWR.IBV_WR_RDMA_WRITE);
            write.getSg_list().add(element);
            write.getRdma().setRemote_addr(loopback.region.getAddr() + Loopback.TARGET_OFFSET);
            write.getRdma().setRkey(loopback.region.getRkey());
            writes.add(write);
        }
        return loopback.queuePair.postSend(writes, null);
    }

    @TearDown
    public void close() throws IOException {
        loopback.close();
    }

    @Benchmark
    @OperationsPerInvocation(GROUP)
    public void post() throws IOException {
        postAndPoll(GROUP);
    }

    @Benchmark
    @OperationsPerInvocation(Loopback.LIST)
    public void batchPost() throws IOException {
        for (int index = 0; index < Loopback.LIST; index++) {
            patch(list.getWrMod(index), index, index == Loopback.LIST - 1);
        }
        list.execute();
        awaitCompletion();
    }

    @Benchmark
    public int poll() throws IOException {
        return poll.execute().getPolls();
    }

    @Benchmark
    public void roundTrip() throws IOException {
        postAndPoll(1);
    }

    private void postAndPoll(int writes) throws IOException {
        for (int left = writes; left > 0; left--) {
            patch(single.getWrMod(0), left, left == 1);
            single.execute();
        }
        awaitCompletion();
    }

    private static void patch(SVCPostSend.SendWRMod write, long id, boolean signaled) {
        write.setWr_id(id);
        write.setSend_flags(signaled ? IbvSendWR.IBV_SEND_SIGNALED : 0);
    }

    private void awaitCompletion() throws IOException {
        int count = 0;
        for (long polls = 0; count == 0 && polls < MAX_EMPTY_POLLS; polls++) {
            count = poll();
        }
        if (count <= 0 || done[0].getStatus() != 0) {
            throw new IOException("The write failed, or never completed");
        }
    }
}
