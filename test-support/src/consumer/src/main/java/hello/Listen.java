package hello;

import io.verbs4j.cm.ConnectionManager;
import java.net.InetSocketAddress;

/** Reaches librdmacm, which the docs' programs do not. */
public final class Listen {
    private Listen() {}

    public static void main(String[] arguments) {
        try (ConnectionManager manager = ConnectionManager.open()) {
            InetSocketAddress any = new InetSocketAddress(System.getenv("RDMA_ADDRESS"), 0);
            System.out.println(manager.listen(any).address().getPort() > 0 ? "listening" : "no port");
        }
    }
}
