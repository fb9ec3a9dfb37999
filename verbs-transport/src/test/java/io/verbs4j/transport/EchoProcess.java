package io.verbs4j.transport;

import io.verbs4j.testing.Program;
import io.verbs4j.testing.Project;
import io.verbs4j.testing.Rdma;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A peer in a process of its own. With a port it connects to that, and without one it listens and prints its port. */
final class EchoProcess {
    private EchoProcess() {}

    static Program start(String... port) {
        List<String> command = new ArrayList<>(List.of(
                Project.java(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                EchoProcess.class.getName()));
        command.addAll(List.of(port));
        return new Program(command, Map.of());
    }

    public static void main(String[] arguments) throws Exception {
        Handler echo =
                (endpoint, message) -> endpoint.send(message.toByteArray()).join();
        Duration patience = Duration.ofMinutes(5);
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (Transport transport = Transport.rdma(
                TransportOptions.defaults().devices(List.of(Rdma.peerDevice())).peerTimeout(patience))) {
            if (arguments.length == 0) {
                System.out.println(transport
                        .listen(new InetSocketAddress(loopback, 0), echo)
                        .address()
                        .getPort());
            } else {
                transport
                        .connect(new InetSocketAddress(loopback, Integer.parseInt(arguments[0])), echo, patience)
                        .join();
            }
            Thread.sleep(patience);
        }
    }
}
