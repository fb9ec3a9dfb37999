/* Registering memory: what a card refuses, pinning, and the region's key. */
#include "rig.h"
#include <sys/mman.h>

/* The flags that a driver may ignore. */
#define OPTIONAL_ACCESS 0x3ff00000u

/* The key of the region that was deregistered last. mlx5 keeps it in a cache, and gives it to the next region. */
static uint32_t freed_key;

void region_forget(const struct object *o) { freed_key = o->mr.key; }

static struct object *add_with_key(struct command *c)
{
    static uint8_t tag;
    enum keys keys = card_of(c->device)->keys;
    struct object *o = &table[freed_key >> 8];
    bool reuses = freed_key && o->kind == FREE && keys != RANDOM_KEY;
    if (reuses) *o = (struct object){.kind = MR, .pid = self, .context = c->context, .port = uverbs_port(c->context)};
    else if (!(o = table_add(MR, c->context))) return NULL;
    o->mr.key = reuses && keys == SAME_KEY ? freed_key : handle_of(o) << 8 | (keys == RANDOM_KEY ? now_ns() % 251 : tag++);
    freed_key = 0;
    return o;
}

/* Only the stand-in for CUDA knows which of the process's memory plays a GPU's. */
static bool is_gpu_memory(uint64_t address)
{
    void *cuda = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!cuda) return false;
    bool (*is_device_memory)(uint64_t) = dlsym(cuda, "stand_in_is_device_memory");
    bool found = is_device_memory && is_device_memory(address);
    dlclose(cuda);
    return found;
}

/* Brings the pages in. As in the kernel's ib_umem_get, that goes in batches of 512 pages, and holds up no other command. */
static bool pin(const struct device *d, uint64_t address, uint64_t bytes, bool writable)
{
    uint64_t skew = address % getpagesize(), start = address - skew, length = bytes + skew;
    uint64_t batch = 512ul * getpagesize(), done = 0;
    nic_resume();
    bool reachable = d->gpudirect || !is_gpu_memory(address);
    while (reachable && done < length &&
           !madvise((void *)(start + done), length - done < batch ? length - done : batch, writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ))
        done += batch;
    nic_pause();
    return done >= length;
}

int region_register(struct command *c)
{
    const struct ib_uverbs_reg_mr *in = c->in;
    const struct device *d = c->device;
    uint32_t access = in->access_flags;
    bool writable = access & IBV_ACCESS_LOCAL_WRITE, on_demand = access & IBV_ACCESS_ON_DEMAND;
    if (!in->length || in->length > d->max_region || (in->start - in->hca_va) % getpagesize()) return EINVAL;
    if (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) && !writable) return EINVAL;
    if (is_efa(d) && access & ~(IBV_ACCESS_LOCAL_WRITE | OPTIONAL_ACCESS | d->rdma)) return EOPNOTSUPP;
    if ((on_demand && d->vendor != NVIDIA) || (d->needs_relaxed && !(access & IBV_ACCESS_RELAXED_ORDERING))) return EOPNOTSUPP;
    if (!on_demand && !pin(d, in->start, in->length, writable || access & IBV_ACCESS_MW_BIND)) return EFAULT;
    struct object *pd = table_find(PD, in->pd_handle, c->context), *o = pd ? add_with_key(c) : NULL;
    if (!o) return pd ? ENOMEM : EINVAL;
    table_join(o, pd);
    o->mr = (struct mr){in->start, in->length, in->hca_va, o->mr.key, access};
    *(struct ib_uverbs_reg_mr_resp *)c->out = (struct ib_uverbs_reg_mr_resp){handle_of(o), o->mr.key, o->mr.key};
    return 0;
}
