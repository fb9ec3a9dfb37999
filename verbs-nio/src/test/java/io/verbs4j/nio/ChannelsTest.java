package io.verbs4j.nio;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Timeout;

/** The contract on each path that needs no device. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ChannelsTest {
    @Nested
    class OnTheJdk extends ChannelContract {
        @Override
        Hosts open() {
            return Hosts.ofJdk();
        }
    }

    @Nested
    class DrivenByTheCallers extends ChannelContract {
        @Override
        Hosts open() {
            return Hosts.inProcess(0);
        }
    }

    @Nested
    class DrivenByTheTransport extends ChannelContract {
        @Override
        Hosts open() {
            return Hosts.inProcess(1);
        }
    }

    @Nested
    class WithAPlainServer extends ChannelContract {
        @Override
        Hosts open() {
            return Hosts.withPlainServer();
        }
    }

    @Nested
    class WithAPlainClient extends ChannelContract {
        @Override
        Hosts open() {
            return Hosts.withPlainClient();
        }
    }
}
