package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ibverbs.ibv_ece;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/**
 * The options of enhanced connection establishment (ECE): a vendor's features that both ends of a connection must agree
 * on, such as ConnectX's selective repeat. In C this is {@code ibv_ece}.
 *
 * @param vendorId the vendor's identifier on the PCI bus
 * @param options bits that only that vendor understands
 */
public record Ece(int vendorId, int options) {
    static Optional<Ece> query(long queuePair) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = ibv_ece.allocate(arena);
            boolean has =
                    !NativeFunction.QUERY_ECE.call(queuePair, answer.address()).failed()
                            && ibv_ece.options(answer) != 0;
            return has ? Optional.of(new Ece(ibv_ece.vendor_id(answer), ibv_ece.options(answer))) : Optional.empty();
        }
    }

    void applyTo(long queuePair) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment request = ibv_ece.allocate(arena);
            ibv_ece.vendor_id(request, vendorId);
            ibv_ece.options(request, options);
            NativeResult result = NativeFunction.SET_ECE.call(queuePair, request.address());
            if (result.errno() != Errno.EOPNOTSUPP) {
                Failures.check(result, "The device refused the peer's ECE options: connect without them.");
            }
        }
    }
}
