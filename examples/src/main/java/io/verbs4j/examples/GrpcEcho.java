package io.verbs4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.verbs4j.netty.RdmaIoHandler;
import io.verbs4j.netty.RdmaServerSocketChannel;
import io.verbs4j.netty.RdmaSocketChannel;
import io.verbs4j.transport.Transport;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** gRPC over RDMA. Beside a program over TCP, it differs only in the channel classes and the event loop group. */
public final class GrpcEcho {
    private static final String USAGE = "GrpcEcho [-p PORT], or GrpcEcho [-p PORT] HOST TEXT...";
    private static final String SERVICE = "verbs4j.Echo";

    /** With protobuf, protoc would generate these from a service's definition. */
    static final MethodDescriptor<String, String> ECHO = method("Echo", MethodDescriptor.MethodType.UNARY);

    static final MethodDescriptor<String, String> ECHO_EACH =
            method("EchoEach", MethodDescriptor.MethodType.BIDI_STREAMING);

    private GrpcEcho() {}

    public static void main(String[] arguments) throws InterruptedException {
        CommandLine.launch(GrpcEcho::run, arguments);
    }

    static void run(String[] arguments, PrintStream out) throws IOException, InterruptedException {
        CommandLine line = new CommandLine(arguments, "", "p", USAGE);
        List<String> operands = line.operands(0, Integer.MAX_VALUE);
        int port = line.number('p', 7476, 0, 65535);
        try (Transport transport = Transport.rdma()) {
            EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, RdmaIoHandler.newFactory(transport));
            try {
                if (operands.isEmpty()) {
                    Server server = serve(group, new InetSocketAddress(port));
                    out.println("Serving on port " + server.getPort());
                    server.awaitTermination();
                } else {
                    ask(
                            connect(group, new InetSocketAddress(operands.getFirst(), port)),
                            operands.subList(1, operands.size()),
                            out);
                }
            } finally {
                var _ = group.shutdownGracefully(0, 10, TimeUnit.SECONDS).await();
            }
        }
    }

    private static void ask(ManagedChannel channel, List<String> texts, PrintStream out)
            throws IOException, InterruptedException {
        try {
            for (String text : texts) {
                out.println(ClientCalls.blockingUnaryCall(
                        channel, ECHO, CallOptions.DEFAULT.withDeadlineAfter(1, TimeUnit.MINUTES), text));
            }
        } catch (StatusRuntimeException failure) {
            throw new IOException(
                    Objects.requireNonNullElse(failure.getCause(), failure).getMessage(), failure);
        } finally {
            channel.shutdown().awaitTermination(10, TimeUnit.SECONDS);
        }
    }

    static Server serve(EventLoopGroup group, InetSocketAddress address) throws IOException {
        ServerServiceDefinition service = ServerServiceDefinition.builder(SERVICE)
                .addMethod(ECHO, ServerCalls.asyncUnaryCall((text, answers) -> {
                    answers.onNext(text);
                    answers.onCompleted();
                }))
                .addMethod(ECHO_EACH, ServerCalls.asyncBidiStreamingCall(answers -> answers))
                .build();
        return NettyServerBuilder.forAddress(address)
                .channelType(RdmaServerSocketChannel.class)
                .bossEventLoopGroup(group)
                .workerEventLoopGroup(group)
                .addService(service)
                .build()
                .start();
    }

    static ManagedChannel connect(EventLoopGroup group, InetSocketAddress address) {
        return NettyChannelBuilder.forAddress(address)
                .channelType(RdmaSocketChannel.class)
                .eventLoopGroup(group)
                .usePlaintext()
                .build();
    }

    private static MethodDescriptor<String, String> method(String name, MethodDescriptor.MethodType type) {
        return MethodDescriptor.newBuilder(new Text(), new Text())
                .setType(type)
                .setFullMethodName(MethodDescriptor.generateFullMethodName(SERVICE, name))
                .build();
    }

    private static final class Text implements MethodDescriptor.Marshaller<String> {
        @Override
        public InputStream stream(String text) {
            return new ByteArrayInputStream(text.getBytes(UTF_8));
        }

        @Override
        public String parse(InputStream bytes) {
            try {
                return new String(bytes.readAllBytes(), UTF_8);
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }
}
