/* The cards, after Linux's mlx5, bnxt_re, ionic, irdma and efa drivers and their providers in rdma-core. Where a limit comes
 * from the firmware, it is a plausible one. The mlx5 provider serves all but the last, so no limit exceeds what it can do. */
#include "card.h"
#include <infiniband/verbs.h>

#define CAN(name) IBV_DEVICE_##name
#define WINDOWS (CAN(MEM_WINDOW) | CAN(MEM_WINDOW_TYPE_2B) | CAN(MEM_MGT_EXTENSIONS))
#define USUAL (CAN(PORT_ACTIVE_EVENT) | CAN(SYS_IMAGE_GUID) | CAN(RC_RNR_NAK_GEN))

const struct card cards[VENDORS] = {
    [NVIDIA] = {"nvidia", "mlx5_core", .vendor_id = 0x02c9, .pci_vendor = 0x15b3, .part = 4129,
                .flags = CAN(CHANGE_PHY_PORT) | USUAL | WINDOWS, .max_message = 1 << 30, .max_region = ~0ull,
                .timestamp_mask = ~0ull >> 1, .max_depth = 32768, .max_elements = 30, .max_completions = (1 << 22) - 1,
                .max_domains = 1 << 23, .max_reads = 16, .gid_slots = 255, .keys = SAME_KEY, .windows = true,
                .shared_receives = true, .resizes = true, .atomics = true, .multicast = true, .roce_v1 = true},
    /* The driver advertises windows, but the provider cannot allocate one. The firmware makes the keys, so the worst is assumed. */
    [BROADCOM] = {"broadcom", "bnxt_en", "Broadcom NetXtreme-C/E RoCE Driver HCA", .vendor_id = 0x14e4, .pci_vendor = 0x14e4,
                  .part = 0x1760, .flags = CAN(CURR_QP_STATE_MOD) | CAN(SHUTDOWN_PORT) | CAN(RESIZE_MAX_WR) | CAN(N_NOTIFY_CQ) | USUAL | WINDOWS,
                  .max_message = 1 << 30, .max_region = 1ull << 39, .max_depth = 32768, .max_elements = 6, .max_inline = 96,
                  .max_completions = (1 << 20) - 1, .max_domains = 1 << 16, .max_reads = 126, .gid_slots = 256, .keys = SAME_KEY,
                  .shared_receives = true, .resizes = true, .atomics = true, .roce_v1 = true, .extended_qp = true},
    [PENSANDO] = {"pensando", "ionic", "AMD Pensando RoCE HCA", .vendor_id = 0x1dd8, .pci_vendor = 0x1dd8, .part = 0x1002,
                  .flags = WINDOWS, .max_message = 1u << 31, .max_region = 1ull << 31, .max_depth = 32768, .max_elements = 8,
                  .max_inline = 480, .max_completions = 65435, .max_domains = 1024, .max_reads = 16, .gid_slots = 256,
                  .keys = SAME_INDEX, .windows = true, .atomics = true, .extended_qp = true, .extended_cq = true,
                  .thread_domains = true},
    [INTEL] = {"intel", "ice", .vendor_id = 0x8086, .pci_vendor = 0x8086, .part = 0x1592,
               .flags = CAN(MEM_WINDOW) | CAN(MEM_MGT_EXTENSIONS) | CAN(RC_RNR_NAK_GEN), .max_message = INT32_MAX,
               .max_region = 1ull << 45, .timestamp_mask = 0x1ffff, .max_depth = 4063, .max_elements = 13, .max_inline = 101,
               .max_completions = (1 << 20) - 2, .max_domains = 1 << 18, .max_reads = 127, .gid_slots = 32, .roce_lid = 1,
               .keys = RANDOM_KEY, .resizes = true, .multicast = true, .extended_cq = true},
    [AMAZON] = {"efa", "efa", .vendor_id = 0x1d0f, .pci_vendor = 0x1d0f, .part = 0xefa1, .max_message = 8928, .max_region = 96ull << 30,
                .max_depth = 4096, .max_completions = 1 << 20, .max_domains = 256, .keys = SAME_KEY},
};
