/* Tests the rig: what each card advertises, and what it refuses. */
#include "pair.h"
#include <dlfcn.h>
#include <sys/mman.h>

enum { BROADCOM, PENSANDO, INTEL, SMALL_REGIONS, RELAXED, NO_GPUDIRECT };
static char memory[16384];

static struct ibv_qp *create(struct end end, int type, uint32_t inline_bytes)
{
    struct ibv_qp_init_attr a = {.send_cq = end.qp->send_cq, .recv_cq = end.qp->send_cq, .cap = {1, 1, 1, 1, inline_bytes}, .qp_type = type};
    struct ibv_qp *qp = ibv_create_qp(end.qp->pd, &a);
    EXPECT(!qp || a.cap.max_inline_data == inline_bytes);
    return qp;
}

/* The bits in which a region's key differs from that of the region that was deregistered before it. */
static uint32_t key_change(struct ibv_pd *pd)
{
    struct ibv_mr *first = ibv_reg_mr(pd, memory, 1, 0);
    uint32_t key = first->rkey;
    ibv_dereg_mr(first);
    return key ^ ibv_reg_mr(pd, memory, 1, 0)->rkey;
}

static void check_card(int card)
{
    static const uint32_t vendors[] = {0x14e4, 0x1dd8, 0x8086}, inline_bytes[] = {96, 480, 101};
    struct end ends[2];
    struct ibv_device_attr a;
    struct ibv_gid_entry gid;
    open_pair(card, card, ends, 1);
    struct ibv_pd *pd = ends[0].qp->pd;
    NEED(!ibv_query_device(pd->context, &a));
    EXPECT(write_once(ends) == IBV_WC_SUCCESS && arrived(ends, SIZE));
    EXPECT(a.vendor_id == vendors[card] && (a.atomic_cap == IBV_ATOMIC_NONE) == (card == INTEL));
    EXPECT(!(a.device_cap_flags & IBV_DEVICE_MEM_WINDOW_TYPE_2B) == (card == INTEL));
    EXPECT(card == PENSANDO ? !!ibv_alloc_mw(pd, IBV_MW_TYPE_2) : !ibv_alloc_mw(pd, IBV_MW_TYPE_2) && errno == EOPNOTSUPP);
    EXPECT(ibv_resize_cq(ends[0].qp->send_cq, 1000) == (card == PENSANDO ? EOPNOTSUPP : 0));
    EXPECT(!ibv_create_cq(pd->context, a.max_cqe + 1, NULL, NULL, 0) && errno == EINVAL);
    EXPECT(!ibv_create_cq_ex(pd->context, &(struct ibv_cq_init_attr_ex){.cqe = 1}) == (card == BROADCOM));
    EXPECT(!a.max_srq == (card != BROADCOM) && !ibv_create_srq(pd, &(struct ibv_srq_init_attr){.attr = {8, 1}}) == (card != BROADCOM));
    EXPECT(create(ends[0], IBV_QPT_RC, inline_bytes[card]) && !create(ends[0], IBV_QPT_RC, inline_bytes[card] + 1) && errno == EINVAL);
    EXPECT(!create(ends[0], IBV_QPT_UC, 0) && !ibv_alloc_null_mr(pd) && ibv_query_ece(ends[0].qp, &(struct ibv_ece){}) == EOPNOTSUPP);
    EXPECT(!ibv_reg_mr(pd, memory, 1, IBV_ACCESS_ON_DEMAND) && errno == EOPNOTSUPP);
    EXPECT(!ibv_query_gid_ex(pd->context, 1, 0, &gid, 0) && (gid.gid_type == IBV_GID_TYPE_ROCE_V1) == (card == BROADCOM));
    uint32_t change = key_change(pd);
    EXPECT(card == BROADCOM ? !change : card == PENSANDO ? change && change < 256 : change >= 256);
    if (card != PENSANDO) return;
    void *large = mmap(NULL, 3ul << 30, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(a.max_mr_size == 1ul << 31 && !ibv_reg_mr(pd, large, a.max_mr_size + 1, 0) && errno == EINVAL);
    int domains = 2;
    while (domains <= a.max_pd && ibv_alloc_pd(pd->context)) domains++;
    EXPECT(domains == a.max_pd && errno == ENOMEM);
}

static void check_gpudirect(void)
{
    void *cuda = dlopen("../target/stand-in-gpu/libcuda.so.1", RTLD_NOW), *context, *gpu;
    NEED(cuda);
    NEED(!((int (*)(void **, int))dlsym(cuda, "cuDevicePrimaryCtxRetain"))(&context, 0));
    NEED(!((int (*)(void *))dlsym(cuda, "cuCtxPushCurrent_v2"))(context));
    NEED(!((int (*)(void **, size_t))dlsym(cuda, "cuMemAlloc_v2"))(&gpu, 4096));
    struct ibv_pd *far = ibv_alloc_pd(open_device(NO_GPUDIRECT)), *near = ibv_alloc_pd(open_device(SMALL_REGIONS));
    EXPECT(!ibv_reg_mr(far, gpu, 4096, ACCESS) && errno == EFAULT);
    EXPECT(ibv_reg_mr(far, memory, 4096, ACCESS) && ibv_reg_mr(near, gpu, 4096, ACCESS));
}

int main(void)
{
    struct ibv_device_attr a;
    for (int card = BROADCOM; card <= INTEL; card++) check_card(card);
    struct ibv_pd *pd = ibv_alloc_pd(open_device(SMALL_REGIONS));
    EXPECT(!ibv_query_device(pd->context, &a) && a.max_mr_size == 8192);
    EXPECT(ibv_reg_mr(pd, memory, 8192, ACCESS) && !ibv_reg_mr(pd, memory, 8193, ACCESS) && errno == EINVAL);
    pd = ibv_alloc_pd(open_device(RELAXED));
    EXPECT(!ibv_reg_mr(pd, memory, 1, ACCESS) && errno == EOPNOTSUPP);
    EXPECT(ibv_reg_mr(pd, memory, 1, ACCESS | IBV_ACCESS_RELAXED_ORDERING));
    check_gpudirect();
    return failures;
}
