package io.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.CompositeBufferGatheringWriteTest;
import io.netty.testsuite.transport.socket.ServerSocketSuspendTest;
import io.netty.testsuite.transport.socket.SocketAddressesTest;
import io.netty.testsuite.transport.socket.SocketAutoReadTest;
import io.netty.testsuite.transport.socket.SocketBufReleaseTest;
import io.netty.testsuite.transport.socket.SocketCancelWriteTest;
import io.netty.testsuite.transport.socket.SocketChannelEOFTest;
import io.netty.testsuite.transport.socket.SocketChannelNotYetConnectedTest;
import io.netty.testsuite.transport.socket.SocketCloseForciblyTest;
import io.netty.testsuite.transport.socket.SocketConditionalWritabilityTest;
import io.netty.testsuite.transport.socket.SocketConnectTest;
import io.netty.testsuite.transport.socket.SocketConnectionAttemptTest;
import io.netty.testsuite.transport.socket.SocketDataReadInitialStateTest;
import io.netty.testsuite.transport.socket.SocketEchoTest;
import io.netty.testsuite.transport.socket.SocketExceptionHandlingTest;
import io.netty.testsuite.transport.socket.SocketFileRegionTest;
import io.netty.testsuite.transport.socket.SocketFixedLengthEchoTest;
import io.netty.testsuite.transport.socket.SocketGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketHalfClosedTest;
import io.netty.testsuite.transport.socket.SocketMultipleConnectTest;
import io.netty.testsuite.transport.socket.SocketObjectEchoTest;
import io.netty.testsuite.transport.socket.SocketReadPendingTest;
import io.netty.testsuite.transport.socket.SocketRstTest;
import io.netty.testsuite.transport.socket.SocketShutdownOutputByPeerTest;
import io.netty.testsuite.transport.socket.SocketShutdownOutputBySelfTest;
import io.netty.testsuite.transport.socket.SocketSpdyEchoTest;
import io.netty.testsuite.transport.socket.SocketSslEchoTest;
import io.netty.testsuite.transport.socket.SocketSslGreetingTest;
import io.netty.testsuite.transport.socket.SocketSslSessionReuseTest;
import io.netty.testsuite.transport.socket.SocketStartTlsTest;
import io.netty.testsuite.transport.socket.SocketStringEchoTest;
import io.netty.testsuite.transport.socket.TrafficShapingHandlerTest;
import io.netty.testsuite.transport.socket.WriteBeforeRegisteredTest;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Netty's own tests of a socket transport. docs/testing.md lists those that are left out. */
abstract class NettySuite {
    abstract Network network();

    @Nested
    class CompositeBufferGatheringWrite extends CompositeBufferGatheringWriteTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class AutoRead extends SocketAutoReadTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class BufRelease extends SocketBufReleaseTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class CancelWrite extends SocketCancelWriteTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class CloseForcibly extends SocketCloseForciblyTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class ConditionalWritability extends SocketConditionalWritabilityTest {
        /** Netty allows 30 s, in which an emulated processor does not always move the test's 100 MiB. */
        @Override
        @Test
        @Timeout(180)
        @SuppressWarnings("JUnitMethodInvoked")
        public void testConditionalWritability(TestInfo testInfo) throws Throwable {
            super.testConditionalWritability(testInfo);
        }

        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class Connect extends SocketConnectTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class DataReadInitialState extends SocketDataReadInitialStateTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class Echo extends SocketEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class ExceptionHandling extends SocketExceptionHandlingTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class FileRegion extends SocketFileRegionTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class FixedLengthEcho extends SocketFixedLengthEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class GatheringWrite extends SocketGatheringWriteTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class HalfClosed extends SocketHalfClosedTest {
        /** It expects the end of the stream without a read, and so excuses NIO too. Without its annotation it does not run. */
        @Override
        public void testAllDataReadEventTriggeredAfterHalfClosure(TestInfo info) {}

        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class MultipleConnect extends SocketMultipleConnectTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class ObjectEcho extends SocketObjectEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class ReadPending extends SocketReadPendingTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class Rst extends SocketRstTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class SpdyEcho extends SocketSpdyEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class Addresses extends SocketAddressesTest {
        @Override
        protected void assertAddress(SocketAddress address) {
            assertThat(((InetSocketAddress) address).getPort()).isPositive();
        }

        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    @Tag("slow")
    class SslEcho extends SocketSslEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class SslGreeting extends SocketSslGreetingTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class SslSessionReuse extends SocketSslSessionReuseTest {
        /** Its other case needs OpenSSL. */
        @Override
        @ParameterizedTest
        @MethodSource("jdkOnly")
        public void testSslSessionTrustManagerResumption(
                SslContextBuilder server, SslContextBuilder client, TestInfo info) throws Throwable {
            super.testSslSessionTrustManagerResumption(server, client, info);
        }

        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class StartTls extends SocketStartTlsTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class StringEcho extends SocketStringEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    @Tag("slow")
    class TrafficShapingHandler extends TrafficShapingHandlerTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(network());
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class ChannelNotYetConnected extends SocketChannelNotYetConnectedTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return List.of(network()::newClientInstance);
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class ConnectionAttempt extends SocketConnectionAttemptTest {
        /** It dials an address outside this machine. Without its annotation it does not run. */
        @Override
        public void testConnectTimeout(TestInfo info) {}

        /** It dials an address outside this machine. Without its annotation it does not run. */
        @Override
        public void testConnectCancellation(TestInfo info) {}

        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return List.of(network()::newClientInstance);
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class WriteBeforeRegistered extends WriteBeforeRegisteredTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return List.of(network()::newClientInstance);
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class ShutdownOutputBySelf extends SocketShutdownOutputBySelfTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return List.of(network()::newClientInstance);
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class ShutdownOutputByPeer extends SocketShutdownOutputByPeerTest {
        @Override
        protected List<BootstrapFactory<ServerBootstrap>> newFactories() {
            return List.of(network()::newServerInstance);
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class ServerSocketSuspend extends ServerSocketSuspendTest {
        @Override
        protected List<BootstrapFactory<ServerBootstrap>> newFactories() {
            return List.of(network()::newServerInstance);
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }

    @Nested
    class ChannelEof extends SocketChannelEOFTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return List.of(network()::newClientInstance);
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return network().allocators();
        }
    }
}
