package io.verbs4j.bench.transport;

import io.verbs4j.bench.support.Built;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import org.openucx.jucx.ucp.UcpConstants;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpEndpointParams;
import org.openucx.jucx.ucp.UcpParams;
import org.openucx.jucx.ucp.UcpWorker;
import org.openucx.jucx.ucp.UcpWorkerParams;
import org.openucx.jucx.ucs.UcsConstants;

/** Two workers of JUCX that exchange active messages, and that one thread drives. UCX's variables choose the device. */
final class JucxWorkloads {
    private static final int IN_FLIGHT = 256;
    private static final MethodHandle STEP_NIC = Linker.nativeLinker()
            .downcallHandle(
                    SymbolLookup.libraryLookup(Built.rigLibrary(), Arena.global())
                            .find("mlx5rig_step")
                            .orElseThrow(),
                    FunctionDescriptor.ofVoid(),
                    Linker.Option.critical(false));

    private final long source = Arena.global().allocate(Workload.MESSAGE_BYTES).address();
    private final UcpWorker client;
    private final UcpWorker server;
    private final UcpEndpoint toServer;
    private final UcpEndpoint toClient;
    private long sent;
    private long atServer;
    private long answered;
    private long atClient;

    JucxWorkloads() {
        UcpContext context = new UcpContext(new UcpParams().requestAmFeature());
        client = context.newWorker(new UcpWorkerParams());
        server = context.newWorker(new UcpWorkerParams());
        server.setAmRecvHandler(0, (_, _, _, _) -> {
            atServer++;
            return UcsConstants.STATUS.UCS_OK;
        });
        client.setAmRecvHandler(0, (_, _, _, _) -> {
            atClient++;
            return UcsConstants.STATUS.UCS_OK;
        });
        toServer = client.newEndpoint(new UcpEndpointParams().setUcpAddress(server.getAddress()));
        toClient = server.newEndpoint(new UcpEndpointParams().setUcpAddress(client.getAddress()));
    }

    /** UCX reads its completion queues itself, so the rig's shim cannot step the NIC at its empty polls. */
    private static void progress(UcpWorker worker) throws Exception {
        if (worker.progress() == 0) {
            try {
                STEP_NIC.invokeExact();
            } catch (Throwable failure) {
                throw new IllegalStateException(failure);
            }
        }
    }

    private void send(UcpEndpoint endpoint) {
        endpoint.sendAmNonBlocking(0, 0, 0, source, Workload.MESSAGE_BYTES, UcpConstants.UCP_AM_SEND_FLAG_EAGER, null);
    }

    long stream() throws Exception {
        for (; sent - atServer < IN_FLIGHT; sent++) {
            send(toServer);
        }
        progress(client);
        progress(server);
        return atServer;
    }

    long pingPong() throws Exception {
        if (sent == atClient) {
            send(toServer);
            sent++;
        }
        progress(server);
        if (answered < atServer) {
            send(toClient);
            answered++;
        }
        progress(client);
        return atClient;
    }
}
