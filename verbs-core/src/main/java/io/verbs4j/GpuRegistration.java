package io.verbs4j;

/** The ways in which a NIC can be given a GPU's memory. */
public enum GpuRegistration {
    /**
     * The kernel's own way. It needs Linux 5.12, rdma-core 34 and NVIDIA's open kernel modules or ROCm 5.6. In C this is
     * {@code ibv_reg_dmabuf_mr}.
     */
    DMA_BUF,
    /**
     * Through the {@code nvidia_peermem} module or AMD's driver, which needs an RDMA stack with peer memory, such as NVIDIA's. In C
     * this is {@code ibv_reg_mr}.
     */
    PEER_MEMORY,
    /**
     * For managed memory, on a NIC with on-demand paging. In C this is {@code ibv_reg_mr} with
     * {@code IBV_ACCESS_ON_DEMAND}.
     */
    ON_DEMAND
}
