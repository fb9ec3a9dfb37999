/*
 * A libcuda for tests, backed by host memory. With NVIDIA's cuda.h on the include path, as in CI, the compiler holds
 * each definition to the real declaration, and the header's macros give the real symbol names.
 */
#include "../stand_in.h"
#include <sys/mman.h>

#if __has_include(<cuda.h>)
#include <cuda.h>
#else
typedef int CUresult, CUdevice, CUdevice_attribute, CUpointer_attribute, CUmemRangeHandleType;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
#define cuDevicePrimaryCtxRelease cuDevicePrimaryCtxRelease_v2
#define cuCtxPushCurrent cuCtxPushCurrent_v2
#define cuCtxPopCurrent cuCtxPopCurrent_v2
#define cuMemGetInfo cuMemGetInfo_v2
#define cuMemAlloc cuMemAlloc_v2
#define cuMemFree cuMemFree_v2
#define cuMemsetD8 cuMemsetD8_v2
#define cuMemcpyHtoD cuMemcpyHtoD_v2
#define cuMemcpyDtoH cuMemcpyDtoH_v2
#endif

#define INVALID_VALUE 1
#define OUT_OF_MEMORY 2
#define NO_DEVICE 100
#define INVALID_DEVICE 101
#define INVALID_CONTEXT 201
#define NOT_SUPPORTED 801
#define SYNC_MEMOPS 6
#define DMA_BUF_SUPPORTED 124
#define IS_MANAGED 8
#define RANGE_START 11
#define MAX_GPUS 8
/* The real driver promises only 256 bytes of alignment, so give no more. */
#define MISALIGNMENT 512
#define FREE_BYTES (8ULL << 30)
#define IN_CONTEXT() do { FAIL_IF_INJECTED(__func__); if (!depth) return INVALID_CONTEXT; } while (0)

/* A copy to the device whose call has returned, and whose bytes have not landed. */
struct staged {
	struct staged *next;
	char *to;
	size_t length;
	char bytes[];
};

struct CUctx_st {
	int users;
	struct staged *staged; /* the default stream, oldest first */
};

/* The device's addresses; and where the bytes are, which is elsewhere if the CPU may not touch those. */
struct allocation {
	struct allocation *next;
	char *device, *bytes;
	size_t length;
	int gpu, managed;
	bool synchronous, refuses_sync_memops;
};

static struct CUctx_st contexts[MAX_GPUS];
static __thread int depth, current_gpu;
static struct allocation *allocations;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int gpu_count(void) { return setting("STANDIN_GPUS", 2); }

CUresult cuInit(unsigned flags)
{
	FAIL_IF_INJECTED(__func__);
	return gpu_count() ? 0 : NO_DEVICE;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
	*name = (int)error == OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : NULL;
	return *name ? 0 : INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *count) { return *count = gpu_count(), 0; }

CUresult cuDeviceGet(CUdevice *device, int index) { return *device = index, index < gpu_count() ? 0 : INVALID_DEVICE; }

CUresult cuDeviceGetName(char *name, int length, CUdevice device) { return snprintf(name, length, "Stand-in GPU"), 0; }

CUresult cuDeviceGetPCIBusId(char *text, int length, CUdevice device) { return snprintf(text, length, "0000:%XB:00.0", 3 + device), 0; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
	FAIL_IF_INJECTED(__func__);
	*value = setting("STANDIN_GPU_DMABUF", 1);
	return (int)attribute == DMA_BUF_SUPPORTED ? 0 : INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
	FAIL_IF_INJECTED(__func__);
	*context = &contexts[device];
	__atomic_add_fetch(&contexts[device].users, 1, __ATOMIC_SEQ_CST);
	record("open_context gpu=%d", device);
	return 0;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
	require(__atomic_sub_fetch(&contexts[device].users, 1, __ATOMIC_SEQ_CST) >= 0, "a context was released twice");
	record("close_context gpu=%d", device);
	return 0;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
	FAIL_IF_INJECTED(__func__);
	require(context->users > 0 && !depth++, "a released context was used, or one was left on this thread");
	current_gpu = context - contexts;
	return 0;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
	require(depth-- == 1, "a context was popped on another thread");
	return 0;
}

/* Finishes the current context's default stream, as every operation that is ordered after its copies must. */
static void land_copies(void)
{
	pthread_mutex_lock(&lock);
	for (struct staged *copy; (copy = contexts[current_gpu].staged); free(copy)) {
		memcpy(copy->to, copy->bytes, copy->length);
		contexts[current_gpu].staged = copy->next;
	}
	pthread_mutex_unlock(&lock);
}

CUresult cuStreamSynchronize(CUstream stream)
{
	IN_CONTEXT();
	require(!stream, "only the default stream exists");
	land_copies();
	return 0;
}

CUresult cuCtxSynchronize(void)
{
	IN_CONTEXT();
	record("synchronize_context");
	land_copies();
	return 0;
}

CUresult cuMemGetInfo(size_t *available, size_t *total)
{
	IN_CONTEXT();
	*available = *total = FREE_BYTES;
	return 0;
}

static char *map(size_t length, int protection)
{
	char *start = mmap(NULL, length + MISALIGNMENT, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	return start + MISALIGNMENT;
}

static CUresult reserve(CUdeviceptr *pointer, size_t length, bool managed)
{
	if (length > FREE_BYTES)
		return OUT_OF_MEMORY;
	struct allocation *made = allocate(sizeof *made);
	*made = (struct allocation){.length = length, .gpu = current_gpu, .managed = managed};
	made->refuses_sync_memops = setting("STANDIN_GPU_MAPPED", 0);
	made->bytes = map(length, PROT_READ | PROT_WRITE);
	made->device = setting("STANDIN_GPU_OPAQUE", 0) ? map(length, PROT_NONE) : made->bytes;
	memset(made->bytes, 0xdd, length < 1 << 20 ? length : 1 << 20);
	pthread_mutex_lock(&lock);
	made->next = allocations;
	allocations = made;
	pthread_mutex_unlock(&lock);
	record("alloc_gpu length=%zu managed=%d", length, managed);
	*pointer = (uintptr_t)made->device;
	return 0;
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t length)
{
	IN_CONTEXT();
	return reserve(pointer, length, false);
}

CUresult cuMemAllocManaged(CUdeviceptr *pointer, size_t length, unsigned flags)
{
	IN_CONTEXT();
	return reserve(pointer, length, true);
}

/* The caller holds the lock. */
static struct allocation **link_to(CUdeviceptr pointer, size_t length)
{
	struct allocation **link = &allocations;
	while (*link && ((char *)pointer < (*link)->device || (char *)pointer + length > (*link)->device + (*link)->length))
		link = &(*link)->next;
	require(*link, "a device address is outside every allocation");
	return link;
}

static struct allocation *allocation_at(CUdeviceptr pointer, size_t length)
{
	pthread_mutex_lock(&lock);
	struct allocation *found = *link_to(pointer, length);
	pthread_mutex_unlock(&lock);
	return found;
}

static char *bytes_at(CUdeviceptr pointer, size_t length)
{
	struct allocation *found = allocation_at(pointer, length);
	return found->bytes + ((char *)pointer - found->device);
}

CUresult cuMemFree(CUdeviceptr pointer)
{
	IN_CONTEXT();
	land_copies();
	pthread_mutex_lock(&lock);
	struct allocation **link = link_to(pointer, 1), *found = *link;
	*link = found->next;
	pthread_mutex_unlock(&lock);
	require(found->device == (char *)pointer, "a pointer into an allocation was freed");
	munmap(found->bytes - MISALIGNMENT, found->length + MISALIGNMENT);
	if (found->device != found->bytes)
		munmap(found->device - MISALIGNMENT, found->length + MISALIGNMENT);
	record("dealloc_gpu");
	poison_and_free(found, sizeof *found);
	return 0;
}

CUresult cuMemsetD8(CUdeviceptr pointer, unsigned char value, size_t length)
{
	IN_CONTEXT();
	land_copies();
	return memset(bytes_at(pointer, length), value, length), 0;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t length)
{
	IN_CONTEXT();
	if (allocation_at(to, length)->synchronous) {
		land_copies();
		return memcpy(bytes_at(to, length), from, length), 0;
	}
	struct staged *copy = allocate(sizeof *copy + length), **last = &contexts[current_gpu].staged;
	*copy = (struct staged){.to = bytes_at(to, length), .length = length};
	memcpy(copy->bytes, from, length);
	pthread_mutex_lock(&lock);
	while (*last)
		last = &(*last)->next;
	*last = copy;
	pthread_mutex_unlock(&lock);
	return 0;
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t length)
{
	IN_CONTEXT();
	land_copies();
	return memcpy(to, bytes_at(from, length), length), 0;
}

CUresult cuPointerSetAttribute(const void *value, CUpointer_attribute attribute, CUdeviceptr pointer)
{
	IN_CONTEXT();
	record("set_attribute attribute=%d value=%d", (int)attribute, *(const int *)value);
	if ((int)attribute != SYNC_MEMOPS)
		return INVALID_VALUE;
	struct allocation *found = allocation_at(pointer, 1);
	if (found->refuses_sync_memops)
		return NOT_SUPPORTED;
	found->synchronous = *(const int *)value;
	return 0;
}

/* The caller holds the lock. */
static struct allocation *find(CUdeviceptr pointer)
{
	struct allocation *found = allocations;
	while (found && pointer - (uintptr_t)found->device >= found->length)
		found = found->next;
	return found;
}

/* The mlx5 rig asks this for a card that has no path to the GPU. */
bool stand_in_is_device_memory(uint64_t address)
{
	pthread_mutex_lock(&lock);
	struct allocation *found = find(address);
	bool on_device = found && !found->managed;
	pthread_mutex_unlock(&lock);
	return on_device;
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr pointer)
{
	IN_CONTEXT();
	pthread_mutex_lock(&lock);
	struct allocation *found = find(pointer);
	if (found && (int)attribute >= RANGE_START)
		*(uint64_t *)value = (int)attribute == RANGE_START ? (uintptr_t)found->device : found->length;
	else if (found)
		*(int *)value = (int)attribute == IS_MANAGED ? found->managed : found->gpu;
	pthread_mutex_unlock(&lock);
	return found ? 0 : INVALID_VALUE;
}

CUresult cuMemGetHandleForAddressRange(void *handle, CUdeviceptr pointer, size_t length, CUmemRangeHandleType type, unsigned long long flags)
{
	IN_CONTEXT();
	bytes_at(pointer, length);
	if (pointer % getpagesize() || length % getpagesize())
		return INVALID_VALUE;
	record("export_dmabuf flags=%llu", flags);
	*(int *)handle = eventfd(0, EFD_CLOEXEC);
	return 0;
}
