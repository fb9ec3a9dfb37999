package io.verbs4j.transport;

class InProcessTest extends TransportContract {
    @Override
    Transport open(TransportOptions options, boolean client) {
        return Transport.inProcess(options);
    }
}
