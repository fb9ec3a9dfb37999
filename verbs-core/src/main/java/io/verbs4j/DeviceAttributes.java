package io.verbs4j;

import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_context;
import io.verbs4j.internal.ibverbs.ibv_device_attr;
import io.verbs4j.internal.ibverbs.ibv_device_attr_ex;
import io.verbs4j.internal.ibverbs.ibv_odp_caps;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.provider.Quirks;
import io.verbs4j.internal.runtime.SystemFiles;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A device's identity and limits. Immutable. In C this is {@code ibv_device_attr_ex}. */
public final class DeviceAttributes {
    final Quirks quirks;

    private final @Nullable SrdAttributes srd;
    private final Path sysfs;
    private final String firmwareVersion;
    private final long nodeGuid;
    private final int vendorId;
    private final int partId;
    private final int portCount;
    private final int maxQueueDepth;
    private final int maxCompletions;
    private final int maxIncomingReads;
    private final int maxOutgoingReads;
    private final int maxElements;
    private final int maxSharedReceiveDepth;
    private final boolean supportsAtomics;
    private final boolean supportsWindows;
    private final int maxQueuePairs;
    private final int maxCompletionQueues;
    private final int maxSharedReceiveQueues;
    private final int maxDomains;
    private final int maxRegions;
    private final long maxRegionLength;
    private final int maxWindows;
    private final int maxAddressHandles;
    private final int maxMulticastGroups;
    private final int completionVectors;
    private final boolean supportsOnDemandPaging;
    private final long timestampMask;
    private final long clockKilohertz;
    private final long maxOnChipBytes;

    DeviceAttributes(MemorySegment extended, long context, Path sysfs) {
        MemorySegment attributes = ibv_device_attr_ex.orig_attr(extended);
        this.sysfs = sysfs;
        firmwareVersion = ibv_device_attr.fw_ver(attributes).getString(0);
        nodeGuid = Long.reverseBytes(ibv_device_attr.node_guid(attributes));
        vendorId = ibv_device_attr.vendor_id(attributes);
        quirks = new Quirks(vendorId);
        srd = quirks.isEfa() ? new SrdAttributes(context) : null;
        partId = ibv_device_attr.vendor_part_id(attributes);
        portCount = Byte.toUnsignedInt(ibv_device_attr.phys_port_cnt(attributes));
        maxQueueDepth = ibv_device_attr.max_qp_wr(attributes);
        maxCompletions = ibv_device_attr.max_cqe(attributes);
        maxIncomingReads = Math.min(ibv_device_attr.max_qp_rd_atom(attributes), QpAddress.MAX_READS);
        maxOutgoingReads = Math.min(ibv_device_attr.max_qp_init_rd_atom(attributes), QpAddress.MAX_READS);
        maxElements = ibv_device_attr.max_sge(attributes);
        maxSharedReceiveDepth = ibv_device_attr.max_srq(attributes) == 0 ? 0 : ibv_device_attr.max_srq_wr(attributes);
        supportsAtomics = ibv_device_attr.atomic_cap(attributes) != ibverbs_h.IBV_ATOMIC_NONE();
        int typeTwo = ibverbs_h.IBV_DEVICE_MEM_WINDOW_TYPE_2A() | ibverbs_h.IBV_DEVICE_MEM_WINDOW_TYPE_2B();
        supportsWindows = (ibv_device_attr.device_cap_flags(attributes) & typeTwo) != 0;
        maxQueuePairs = ibv_device_attr.max_qp(attributes);
        maxCompletionQueues = ibv_device_attr.max_cq(attributes);
        maxSharedReceiveQueues = ibv_device_attr.max_srq(attributes);
        maxDomains = ibv_device_attr.max_pd(attributes);
        maxRegions = ibv_device_attr.max_mr(attributes);
        maxRegionLength = asLimit(ibv_device_attr.max_mr_size(attributes));
        maxWindows = ibv_device_attr.max_mw(attributes);
        maxAddressHandles = ibv_device_attr.max_ah(attributes);
        maxMulticastGroups = ibv_device_attr.max_mcast_grp(attributes);
        completionVectors = Math.max(1, RawMemory.getInt(context + ibv_context.num_comp_vectors$offset()));
        supportsOnDemandPaging =
                (ibv_odp_caps.general_caps(ibv_device_attr_ex.odp_caps(extended)) & ibverbs_h.IBV_ODP_SUPPORT()) != 0;
        timestampMask = ibv_device_attr_ex.completion_timestamp_mask(extended);
        clockKilohertz = ibv_device_attr_ex.hca_core_clock(extended);
        maxOnChipBytes = ibv_device_attr_ex.max_dm_size(extended);
    }

    private static long asLimit(long unsigned) {
        return unsigned < 0 ? Long.MAX_VALUE : unsigned;
    }

    /** {@return the firmware's version} In C this is {@code ibv_device_attr.fw_ver}. */
    public String firmwareVersion() {
        return firmwareVersion;
    }

    /** {@return the node's globally unique identifier} In C this is {@code ibv_device_attr.node_guid}. */
    public long nodeGuid() {
        return nodeGuid;
    }

    /**
     * {@return the vendor's identifier, such as 0x02c9 for ConnectX} In C this is {@code ibv_device_attr.vendor_id}.
     */
    public int vendorId() {
        return vendorId;
    }

    /** {@return the vendor's number for this model} In C this is {@code ibv_device_attr.vendor_part_id}. */
    public int partId() {
        return partId;
    }

    /**
     * {@return how many ports the device has; they are numbered from 1} In C this is
     * {@code ibv_device_attr.phys_port_cnt}.
     */
    public int portCount() {
        return portCount;
    }

    /** {@return the most requests that one queue can hold} In C this is {@code ibv_device_attr.max_qp_wr}. */
    public int maxQueueDepth() {
        return maxQueueDepth;
    }

    /** {@return the most entries that one completion queue can hold} In C this is {@code ibv_device_attr.max_cqe}. */
    public int maxCompletions() {
        return maxCompletions;
    }

    /**
     * {@return the most reads that a queue pair can serve at once} In C this is {@code ibv_device_attr.max_qp_rd_atom}.
     */
    public int maxIncomingReads() {
        return maxIncomingReads;
    }

    /**
     * {@return the most reads that a queue pair can have in flight} In C this is
     * {@code ibv_device_attr.max_qp_init_rd_atom}.
     */
    public int maxOutgoingReads() {
        return maxOutgoingReads;
    }

    /**
     * {@return the most ranges of local memory that one request can name} In C this is {@code ibv_device_attr.max_sge}.
     */
    public int maxElements() {
        return maxElements;
    }

    /**
     * {@return the most receives that a shared receive queue can hold; 0 if the device has no such queues} In C this is
     * {@code ibv_device_attr.max_srq_wr}.
     */
    public int maxSharedReceiveDepth() {
        return maxSharedReceiveDepth;
    }

    /**
     * {@return whether the device can compare-and-swap and fetch-and-add} In C this is
     * {@code ibv_device_attr.atomic_cap}.
     */
    public boolean supportsAtomics() {
        return supportsAtomics;
    }

    /**
     * {@return whether the device advertises type 2 memory windows} Broadcom's cards do, though rdma-core's provider for
     * them cannot create one, so only {@link ProtectionDomain#createWindow()} tells for sure. In C this is
     * {@code IBV_DEVICE_MEM_WINDOW_TYPE_2A} and {@code IBV_DEVICE_MEM_WINDOW_TYPE_2B}.
     */
    public boolean supportsWindows() {
        return supportsWindows;
    }

    /** {@return the limits of an Elastic Fabric Adapter (EFA); empty on any other device} An EFA has only {@link SrdQueuePair}s. */
    public Optional<SrdAttributes> srd() {
        return Optional.ofNullable(srd);
    }

    /** {@return whether the device has RDMA reads} All have, except the EFAs of some instance types. */
    public boolean supportsReads() {
        return srd == null || srd.reads();
    }

    /** {@return whether the device has RDMA writes} All have, except the EFAs of some instance types, and any EFA before rdma-core 46. */
    public boolean supportsWrites() {
        return srd == null || srd.writes();
    }

    /** {@return false where posting is a system call: Soft-RoCE, Soft-iWARP, Omni-Path and TrueScale} */
    public boolean kernelBypass() {
        return quirks.bypassesKernel();
    }

    /** {@return the NUMA node that the device is attached to, if the kernel knows one} */
    public OptionalInt numaNode() {
        try {
            int node = Integer.parseInt(SystemFiles.text(sysfs.resolve("device/numa_node")));
            return node < 0 ? OptionalInt.empty() : OptionalInt.of(node);
        } catch (NumberFormatException absent) {
            return OptionalInt.empty();
        }
    }

    /** {@return the most queue pairs that the device can have} In C this is {@code ibv_device_attr.max_qp}. */
    public int maxQueuePairs() {
        return maxQueuePairs;
    }

    /** {@return the most completion queues that the device can have} In C this is {@code ibv_device_attr.max_cq}. */
    public int maxCompletionQueues() {
        return maxCompletionQueues;
    }

    /**
     * {@return the most shared receive queues that the device can have} In C this is {@code ibv_device_attr.max_srq}.
     */
    public int maxSharedReceiveQueues() {
        return maxSharedReceiveQueues;
    }

    /** {@return the most protection domains that the device can have} In C this is {@code ibv_device_attr.max_pd}. */
    public int maxDomains() {
        return maxDomains;
    }

    /** {@return the most memory regions that the device can have} In C this is {@code ibv_device_attr.max_mr}. */
    public int maxRegions() {
        return maxRegions;
    }

    /** {@return the most bytes in one memory region} In C this is {@code ibv_device_attr.max_mr_size}. */
    public long maxRegionLength() {
        return maxRegionLength;
    }

    /** {@return the most memory windows that the device can have} In C this is {@code ibv_device_attr.max_mw}. */
    public int maxWindows() {
        return maxWindows;
    }

    /** {@return the most address handles that the device can have} In C this is {@code ibv_device_attr.max_ah}. */
    public int maxAddressHandles() {
        return maxAddressHandles;
    }

    /**
     * {@return the most multicast groups that the device can be in} In C this is {@code
     * ibv_device_attr.max_mcast_grp}.
     */
    public int maxMulticastGroups() {
        return maxMulticastGroups;
    }

    /**
     * {@return how many interrupts completion queues can choose from} In C this is {@code
     * ibv_context.num_comp_vectors}.
     */
    public int completionVectors() {
        return completionVectors;
    }

    /**
     * {@return whether regions can be registered with {@link Access#ON_DEMAND}} In C this is {@code IBV_ODP_SUPPORT}.
     */
    public boolean supportsOnDemandPaging() {
        return supportsOnDemandPaging;
    }

    /**
     * {@return the bits that a completion's timestamp has before it wraps round; 0 if there are no timestamps} In C
     * this is {@code ibv_device_attr_ex.completion_timestamp_mask}.
     */
    public long timestampMask() {
        return timestampMask;
    }

    /**
     * {@return the rate of the clock behind the timestamps; 0 if it is unknown} In C this is {@code
     * ibv_device_attr_ex.hca_core_clock}.
     */
    public long clockKilohertz() {
        return clockKilohertz;
    }

    /**
     * {@return how much of the NIC's own memory programs can allocate} In C this is {@code
     * ibv_device_attr_ex.max_dm_size}.
     */
    public long maxOnChipBytes() {
        return maxOnChipBytes;
    }

    @Override
    public String toString() {
        return "DeviceAttributes[vendor=0x" + Integer.toHexString(vendorId) + ", part=" + partId + ", firmware="
                + firmwareVersion + ", ports=" + portCount + "]";
    }
}
