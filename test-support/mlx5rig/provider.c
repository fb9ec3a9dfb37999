/* Makes the mlx5 provider refuse what another vendor's provider refuses before it calls the kernel. mlx5 rounds sizes up
 * first, so the kernel's side cannot do that. A ConnectX keeps the provider's own functions. */
#include "rig.h"
#include <malloc.h>

#define UNUSED __attribute__((unused))

static struct ibv_qp *(*mlx5_create_qp)(struct ibv_pd *, struct ibv_qp_init_attr *);
static struct ibv_cq *(*mlx5_create_cq)(struct ibv_context *, int, struct ibv_comp_channel *, int);
static __typeof__(((struct verbs_context *)0)->create_qp_ex) mlx5_create_qp_ex;
static __typeof__(((struct verbs_context *)0)->create_cq_ex) mlx5_create_cq_ex;

static const struct card *card_in(struct ibv_context *context) { return card_of(uverbs_device(context->cmd_fd)); }
static void *refuse(int error) { return errno = error, NULL; }

static bool fits(const struct card *card, const struct ibv_qp_cap *cap, bool shares_receives)
{
    uint32_t depth = card->max_depth, elements = card->max_elements;
    return cap->max_send_wr <= depth && cap->max_send_sge <= elements && cap->max_inline_data <= (uint32_t)card->max_inline &&
           (shares_receives || (cap->max_recv_wr <= depth && cap->max_recv_sge <= elements));
}

static struct ibv_qp *grant(const struct card *card, struct ibv_qp_cap *cap, struct ibv_qp *qp)
{
    if (qp && cap->max_inline_data > (uint32_t)card->max_inline) cap->max_inline_data = card->max_inline;
    return qp;
}

static struct ibv_qp *create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
    const struct card *card = card_in(pd->context);
    return fits(card, &attr->cap, attr->srq) ? grant(card, &attr->cap, mlx5_create_qp(pd, attr)) : refuse(EINVAL);
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
    const struct card *card = card_in(context);
    if (!card->extended_qp) return refuse(EOPNOTSUPP);
    return fits(card, &attr->cap, attr->srq) ? grant(card, &attr->cap, mlx5_create_qp_ex(context, attr)) : refuse(EINVAL);
}

static struct ibv_cq *create_cq(struct ibv_context *context, int entries, struct ibv_comp_channel *channel, int vector)
{
    return entries > card_in(context)->max_completions ? refuse(EINVAL) : mlx5_create_cq(context, entries, channel, vector);
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
    const struct card *card = card_in(context);
    if (!card->extended_cq || (attr->wc_flags & IBV_WC_EX_WITH_COMPLETION_TIMESTAMP && !card->timestamp_mask)) return refuse(EOPNOTSUPP);
    return attr->cqe > (uint32_t)card->max_completions ? refuse(EINVAL) : mlx5_create_cq_ex(context, attr);
}

static struct ibv_td *lack_thread_domains(struct ibv_context *context UNUSED, struct ibv_td_init_attr *attr UNUSED) { return refuse(EOPNOTSUPP); }

static int lack_ece(struct ibv_qp *qp UNUSED, struct ibv_ece *ece UNUSED) { return EOPNOTSUPP; }

/* libibverbs keeps a second table of the functions, whose layout is private. So they are found there by value. */
static void **private_entry(struct verbs_context *context, void *function)
{
    static void *nowhere[2];
    void **private = (void **)context->priv;
    for (size_t i = 0; i < malloc_usable_size(private) / sizeof *private; i++)
        if (private[i] == function) return &private[i];
    return nowhere;
}

static void *replace(struct verbs_context *context, void *entry, void *with)
{
    void *old = *(void **)entry;
    *private_entry(context, old) = *(void **)entry = with;
    return old;
}

/* Arming and polling write to one register of an EFA, so a look at it could miss the first. */
static int (*efa_request_notification)(struct ibv_cq *, int);

static int request_notification(struct ibv_cq *cq, int solicited_only)
{
    return efa_request_notification(cq, solicited_only) ?: (efa_arm(cq->handle), 0);
}

static __thread struct verbs_context *being_opened;

/* A provider calls this function of libibverbs for each new context. A program may have loaded that library privately,
 * where RTLD_NEXT does not look. */
EXPORT void verbs_set_ops(struct verbs_context *context, const void *operations)
{
    static __typeof__(verbs_set_ops) *real;
    if (!real) real = dlsym(dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD), "verbs_set_ops");
    real(context, operations);
    /* A newer rdma-core's struct has more fields at its start. Its size stands just before its end. */
    for (being_opened = context; being_opened->sz != (size_t)((char *)(being_opened + 1) - (char *)context);)
        being_opened = (struct verbs_context *)((void **)being_opened + 1);
}

/* This runs in the last step of opening a device, when the context's tables are complete. */
void provider_adapt(const struct device *d)
{
    struct verbs_context *context = being_opened;
    if (is_efa(d)) efa_request_notification = replace(context, &context->context.ops.req_notify_cq, request_notification);
    if (d->vendor == NVIDIA || is_efa(d)) return;
    mlx5_create_qp = replace(context, &context->context.ops._compat_create_qp, create_qp);
    mlx5_create_cq = replace(context, &context->context.ops._compat_create_cq, create_cq);
    mlx5_create_qp_ex = replace(context, &context->create_qp_ex, create_qp_ex);
    mlx5_create_cq_ex = replace(context, &context->create_cq_ex, create_cq_ex);
    private_entry(context, context->query_device_ex)[1] = lack_ece; /* The table is in alphabetical order. */
    if (!card_of(d)->thread_domains) replace(context, &context->alloc_td, lack_thread_domains);
}
