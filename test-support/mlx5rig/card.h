/* How each vendor's card differs, as a program can tell through libibverbs. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum vendor { NVIDIA, BROADCOM, PENSANDO, INTEL, AMAZON, VENDORS };

/* What the next region gets of a deregistered region's key. */
enum keys { SAME_KEY, SAME_INDEX, RANDOM_KEY };

struct card {
    const char *name, *driver, *description;
    uint32_t vendor_id, pci_vendor, part, flags, max_message;
    uint64_t max_region, timestamp_mask;
    int max_depth, max_elements, max_inline, max_completions, max_domains, max_reads, gid_slots, roce_lid;
    enum keys keys;
    bool windows, shared_receives, resizes, atomics, multicast, roce_v1, extended_qp, extended_cq, thread_domains;
};

extern const struct card cards[VENDORS];
