/* Protection domains, memory regions and windows, and address handles. */
#include "stand_in.h"
#include <fcntl.h>
#include <sys/mman.h>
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

struct region {
	struct ibv_mr verbs;
	struct region *next;
	uint64_t start;
	unsigned access;
};

static struct region *regions;
static pthread_mutex_t regions_lock = PTHREAD_MUTEX_INITIALIZER;

static uint32_t next_key(void)
{
	static uint32_t serial;
	return getpid() << KEY_SERIAL_BITS | (uint8_t)__atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED);
}

static struct ibv_mr *add_region(struct ibv_pd *domain, void *address, size_t length, uint64_t start, unsigned access)
{
	if (access & IBV_ACCESS_ON_DEMAND && context_of(domain->context)->device.basic)
		return errno = EINVAL, NULL;
	struct region *region = allocate(sizeof *region);
	uint32_t key = next_key();
	pthread_mutex_lock(&regions_lock);
	*region = (struct region){{domain->context, domain, address, length, .lkey = key, .rkey = key}, regions, start, access};
	regions = region;
	pthread_mutex_unlock(&regions_lock);
	record("reg_mr length=%zu access=%u", length, access);
	return &region->verbs;
}

void require_registered(struct ibv_sge *element, bool written)
{
	pthread_mutex_lock(&regions_lock);
	struct region *region = regions;
	while (region && (region->verbs.lkey != element->lkey || element->addr < region->start ||
			  element->addr + element->length > region->start + region->verbs.length))
		region = region->next;
	require(region && element->length, "an element is empty, or outside every open region");
	require(!written || region->access & IBV_ACCESS_LOCAL_WRITE, "a request writes to a read-only region");
	pthread_mutex_unlock(&regions_lock);
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *domain, void *address, size_t length, uint64_t iova, unsigned access)
{
	FAIL_WITH_NULL_IF_INJECTED("ibv_reg_mr");
	if (iova != (uintptr_t)address)
		FAIL_WITH_NULL_IF_INJECTED("iova");
	for (const char *gate = getenv("STANDIN_PINNING"); gate && length > 1 << 20 && !faccessat(AT_FDCWD, gate, F_OK, 0);)
		usleep(1000);
	if (setting("STANDIN_LAST_BYTE", 0))
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* lets the peer's stand-in write here under Yama */
	return add_region(domain, address, length, iova, access);
}

/* Any descriptor but a negative one stands for a dma-buf. */
struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *domain, uint64_t offset, size_t length, uint64_t iova, int fd, int access)
{
	FAIL_WITH_NULL_IF_INJECTED(__func__);
	if (context_of(domain->context)->device.basic)
		return errno = EOPNOTSUPP, NULL;
	if (fd < 0 || (offset ^ iova) % getpagesize())
		return errno = fd < 0 ? EBADF : EINVAL, NULL;
	record("dmabuf fd=%d offset=%lu", fd, offset);
	return add_region(domain, NULL, length, iova, access);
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
	void *page = (void *)((uintptr_t)region->addr & -(uintptr_t)getpagesize());
	require(!region->addr || !msync(page, 1, MS_ASYNC), "memory was unmapped before it was deregistered");
	pthread_mutex_lock(&regions_lock);
	struct region **link = &regions;
	while (&(*link)->verbs != region)
		link = &(*link)->next;
	*link = (*link)->next;
	pthread_mutex_unlock(&regions_lock);
	record("dereg_mr length=%zu", region->length);
	poison_and_free(region, sizeof *region);
	return 0;
}

struct ibv_mw *alloc_mw(struct ibv_pd *domain, enum ibv_mw_type type)
{
	FAIL_WITH_NULL_IF_INJECTED("ibv_alloc_mw");
	struct ibv_mw *window = allocate(sizeof *window);
	*window = (struct ibv_mw){domain->context, domain, .rkey = next_key(), .type = type};
	record("alloc_mw");
	return window;
}

int dealloc_mw(struct ibv_mw *window)
{
	FAIL_IF_INJECTED("ibv_dealloc_mw");
	record("dealloc_mw");
	poison_and_free(window, sizeof *window);
	return 0;
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *domain, struct ibv_ah_attr *path)
{
	FAIL_WITH_NULL_IF_INJECTED(__func__);
	struct ibv_ah *handle = allocate(sizeof *handle);
	*handle = (struct ibv_ah){domain->context, domain, 0};
	record("create_ah dlid=%u sl=%u", path->dlid, path->sl);
	return handle;
}

struct ibv_ah *ibv_create_ah_from_wc(struct ibv_pd *domain, struct ibv_wc *received, struct ibv_grh *header, uint8_t port)
{
	return ibv_create_ah(domain, &(struct ibv_ah_attr){.dlid = received->slid, .sl = received->sl});
}

int ibv_destroy_ah(struct ibv_ah *handle)
{
	FAIL_IF_INJECTED(__func__);
	record("destroy_ah");
	poison_and_free(handle, sizeof *handle);
	return 0;
}
