package io.verbs4j.internal.ffi;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.internal.ibverbs.ibv_context_ops;
import io.verbs4j.internal.ibverbs.ibv_qp_ex;
import io.verbs4j.internal.ibverbs.ibv_qp_init_attr;
import io.verbs4j.internal.ibverbs.ibv_qp_init_attr_ex;
import io.verbs4j.internal.ibverbs.ibv_recv_wr;
import io.verbs4j.internal.ibverbs.ibv_send_wr;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.ibverbs.verbs_context;
import io.verbs4j.testing.Bindings;
import io.verbs4j.testing.Project;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Our two downcall shapes pass everything in integer registers. The header must agree for every function. */
class SignatureTest {
    @BeforeAll
    static void letGeneratedCodeFindItsSymbols() {
        System.load(Project.file("test-support/target/stand-in/libibverbs.so.1")
                .toAbsolutePath()
                .toString());
    }

    static Stream<NativeFunction> verbs() {
        return Arrays.stream(NativeFunction.values())
                .filter(function -> function.symbol.library == NativeLibrary.VERBS);
    }

    @ParameterizedTest
    @MethodSource("verbs")
    void exportedFunction(NativeFunction function) throws Exception {
        Object descriptor =
                ibverbs_h.class.getMethod(function.symbol.name + "$descriptor").invoke(null);
        assertShape((FunctionDescriptor) descriptor, function.symbol.arity, function.symbol.convention);
    }

    @Test
    void providerFunctions() {
        assertShape(ibv_context_ops.post_send.descriptor(), 3, ErrorConvention.STATUS);
        assertShape(ibv_context_ops.poll_cq.descriptor(), 3, ErrorConvention.STATUS);
        assertShape(ibv_context_ops.post_recv.descriptor(), 3, ErrorConvention.STATUS);
        assertShape(ibv_context_ops.post_srq_recv.descriptor(), 3, ErrorConvention.STATUS);
        assertShape(ibv_context_ops.req_notify_cq.descriptor(), 2, ErrorConvention.STATUS);
        assertShape(ibv_context_ops.alloc_mw.descriptor(), 2, ErrorConvention.POINTER);
        assertShape(ibv_context_ops.dealloc_mw.descriptor(), 1, ErrorConvention.STATUS);
        assertShape(verbs_context.query_port.descriptor(), 4, ErrorConvention.STATUS);
        assertShape(verbs_context.query_device_ex.descriptor(), 4, ErrorConvention.STATUS);
        assertShape(verbs_context.advise_mr.descriptor(), 5, ErrorConvention.STATUS);
        assertShape(verbs_context.create_cq_ex.descriptor(), 2, ErrorConvention.POINTER);
        assertShape(verbs_context.create_qp_ex.descriptor(), 2, ErrorConvention.POINTER);
        assertShape(verbs_context.alloc_td.descriptor(), 2, ErrorConvention.POINTER);
        assertShape(verbs_context.dealloc_td.descriptor(), 1, ErrorConvention.STATUS);
        assertShape(verbs_context.alloc_parent_domain.descriptor(), 2, ErrorConvention.POINTER);
    }

    /** They all go through one downcall with four integer registers. */
    @Test
    void functionsThatBuildARequest() {
        assertShape(ibv_qp_ex.wr_start.descriptor(), 1, ErrorConvention.NOTHING);
        assertShape(ibv_qp_ex.wr_complete.descriptor(), 1, ErrorConvention.STATUS);
        assertShape(ibv_qp_ex.wr_abort.descriptor(), 1, ErrorConvention.NOTHING);
        assertShape(ibv_qp_ex.wr_send.descriptor(), 1, ErrorConvention.NOTHING);
        assertShape(ibv_qp_ex.wr_send_imm.descriptor(), 2, ErrorConvention.NOTHING);
        assertShape(ibv_qp_ex.wr_rdma_read.descriptor(), 3, ErrorConvention.NOTHING);
        assertShape(ibv_qp_ex.wr_rdma_write.descriptor(), 3, ErrorConvention.NOTHING);
        assertShape(ibv_qp_ex.wr_rdma_write_imm.descriptor(), 4, ErrorConvention.NOTHING);
        assertShape(ibv_qp_ex.wr_set_sge.descriptor(), 4, ErrorConvention.NOTHING);
        assertShape(ibv_qp_ex.wr_set_sge_list.descriptor(), 3, ErrorConvention.NOTHING);
        assertShape(ibv_qp_ex.wr_set_inline_data.descriptor(), 3, ErrorConvention.NOTHING);
        assertShape(ibv_qp_ex.wr_set_ud_addr.descriptor(), 4, ErrorConvention.NOTHING);
    }

    @Test
    void receiveRequestIsAPrefixOfASendRequest() {
        assertThat(List.of(
                        ibv_recv_wr.wr_id$offset(),
                        ibv_recv_wr.next$offset(),
                        ibv_recv_wr.sg_list$offset(),
                        ibv_recv_wr.num_sge$offset()))
                .containsExactly(
                        ibv_send_wr.wr_id$offset(),
                        ibv_send_wr.next$offset(),
                        ibv_send_wr.sg_list$offset(),
                        ibv_send_wr.num_sge$offset());
    }

    @Test
    void plainCreationReadsAPrefixOfTheExtendedRequest() {
        List<MemoryLayout> plain = ibv_qp_init_attr.layout().memberLayouts();
        List<MemoryLayout> named =
                plain.stream().filter(member -> member.name().isPresent()).toList();

        assertThat(ibv_qp_init_attr_ex.layout().memberLayouts()).startsWith(named.toArray(new MemoryLayout[0]));
    }

    private static void assertShape(FunctionDescriptor descriptor, int arity, ErrorConvention convention) {
        Bindings.assertShape(descriptor, arity, convention.name());
    }
}
