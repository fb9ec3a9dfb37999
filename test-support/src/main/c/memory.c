/* Protection domains and memory regions. */
#include "stand_in.h"
#include <sys/prctl.h>

#undef ibv_reg_mr

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	FAIL_WITH_NULL_IF_INJECTED(__func__);
	struct ibv_pd *domain = allocate(sizeof *domain);
	domain->context = context;
	record("alloc_pd");
	return domain;
}

int ibv_dealloc_pd(struct ibv_pd *domain)
{
	FAIL_IF_INJECTED(__func__);
	record("dealloc_pd");
	poison_and_free(domain, sizeof *domain);
	return 0;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *domain, void *address, size_t length, uint64_t iova, unsigned access)
{
	static uint32_t serial;
	FAIL_WITH_NULL_IF_INJECTED("ibv_reg_mr");
	if (setting("STANDIN_LAST_BYTE", 0))
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* lets the peer's stand-in write here under Yama */
	struct ibv_mr *region = allocate(sizeof *region);
	uint32_t key = getpid() << KEY_SERIAL_BITS | (uint8_t)__atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED);
	*region = (struct ibv_mr){domain->context, domain, address, length, .lkey = key, .rkey = key};
	record("reg_mr length=%zu access=%u", length, access);
	return region;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *domain, void *address, size_t length, int access)
{
	if (access & IBV_ACCESS_OPTIONAL_RANGE)
		return errno = EINVAL, NULL;
	return ibv_reg_mr_iova2(domain, address, length, (uintptr_t)address, access);
}

int ibv_dereg_mr(struct ibv_mr *region)
{
	FAIL_IF_INJECTED(__func__);
	/* Deregistration must come before unmapping: this faults otherwise. */
	(void)*(volatile char *)region->addr;
	record("dereg_mr length=%zu", region->length);
	poison_and_free(region, sizeof *region);
	return 0;
}
