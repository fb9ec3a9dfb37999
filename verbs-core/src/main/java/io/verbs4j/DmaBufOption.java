package io.verbs4j;

/** Changes the path between a NIC and GPU memory that is registered as a dma-buf. */
public enum DmaBufOption {
    /**
     * Maps the memory through the GPU's PCIe window, even where the GPU has a faster link to the CPU, as on Grace. It needs
     * CUDA 12.8. In C this is {@code CU_MEM_RANGE_FLAG_DMA_BUF_MAPPING_TYPE_PCIE}.
     */
    PCIE_MAPPING,
    /**
     * Reaches the memory through the NIC's Data Direct function, which sits beside the GPU on ConnectX-8 and later. It
     * includes {@link #PCIE_MAPPING}, and needs Linux 6.12 and rdma-core 54. In C this is
     * {@code MLX5DV_REG_DMABUF_ACCESS_DATA_DIRECT}.
     */
    DATA_DIRECT
}
