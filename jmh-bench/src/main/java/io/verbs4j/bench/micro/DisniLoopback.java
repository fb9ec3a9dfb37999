package io.verbs4j.bench.micro;

import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvQPInitAttr;
import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaCmEvent;
import com.ibm.disni.verbs.RdmaCmEvent.EventType;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.RdmaConnParam;
import com.ibm.disni.verbs.RdmaEventChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/** Two DiSNI queue pairs of this process, joined through rdma_cm, which is DiSNI's only way to connect. */
final class DisniLoopback implements AutoCloseable {
    private static final int PORT = 18_599;
    private static final int TIMEOUT_MILLIS = 10_000;

    final IbvQP queuePair;
    final IbvCQ queue;
    final IbvMr region;

    private final RdmaEventChannel clientEvents = RdmaEventChannel.createEventChannel();
    private final RdmaEventChannel serverEvents = RdmaEventChannel.createEventChannel();
    private final RdmaCmId listener = serverEvents.createId(RdmaCm.RDMA_PS_TCP);
    private final RdmaCmId client = clientEvents.createId(RdmaCm.RDMA_PS_TCP);
    private final ByteBuffer memory = ByteBuffer.allocateDirect(4096);

    DisniLoopback(String address) throws IOException {
        InetSocketAddress target = new InetSocketAddress(address, PORT);
        listener.bindAddr(target);
        listener.listen(1);
        client.resolveAddr(null, target, TIMEOUT_MILLIS);
        expect(clientEvents, EventType.RDMA_CM_EVENT_ADDR_RESOLVED);
        client.resolveRoute(TIMEOUT_MILLIS);
        expect(clientEvents, EventType.RDMA_CM_EVENT_ROUTE_RESOLVED);

        IbvPd domain = client.getVerbs().allocPd();
        queue = client.getVerbs().createCQ(client.getVerbs().createCompChannel(), 2 * Loopback.DEPTH, 0);
        region = domain.regMr(memory, IbvMr.IBV_ACCESS_LOCAL_WRITE | IbvMr.IBV_ACCESS_REMOTE_WRITE)
                .execute()
                .getMr();
        queuePair = client.createQP(domain, attributes(queue));
        client.connect(new RdmaConnParam());
        RdmaCmId server = expect(serverEvents, EventType.RDMA_CM_EVENT_CONNECT_REQUEST);
        server.createQP(domain, attributes(queue));
        server.accept(new RdmaConnParam());
        expect(clientEvents, EventType.RDMA_CM_EVENT_ESTABLISHED);
        expect(serverEvents, EventType.RDMA_CM_EVENT_ESTABLISHED);
    }

    private static IbvQPInitAttr attributes(IbvCQ queue) {
        IbvQPInitAttr attributes = new IbvQPInitAttr();
        attributes.setQp_type(IbvQP.IBV_QPT_RC);
        attributes.setSend_cq(queue);
        attributes.setRecv_cq(queue);
        attributes.cap().setMax_send_wr(Loopback.DEPTH);
        attributes.cap().setMax_recv_wr(1);
        attributes.cap().setMax_send_sge(1);
        attributes.cap().setMax_recv_sge(1);
        return attributes;
    }

    @SuppressWarnings("EnumOrdinal") // DiSNI reports an event as that number
    private static RdmaCmId expect(RdmaEventChannel events, EventType type) throws IOException {
        RdmaCmEvent event = events.getCmEvent(TIMEOUT_MILLIS);
        if (event == null || event.getEvent() != type.ordinal()) {
            throw new IOException(
                    "DiSNI got no " + type + ". Pass the IP address of an RDMA device as -p address=ADDRESS.");
        }
        event.ackEvent();
        return event.getConnIdPriv();
    }

    /** The rest goes with the process, which JMH starts afresh for each trial. */
    @Override
    public void close() throws IOException {
        client.disconnect();
        listener.destroyId();
    }
}
