/*
 * A libamdhip64 and libhsa-runtime64 for tests, backed by host memory. It shows no GPU unless STANDIN_AMD_GPUS says so. With AMD's
 * headers on the include path, as in CI, the compiler holds each definition to the real declaration.
 */
#include "../stand_in.h"
#include <sys/mman.h>

#if __has_include(<hip/hip_runtime_api.h>) && __has_include(<hsa/hsa_ext_amd.h>)
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <hsa/hsa_ext_amd.h>
#else
typedef int hipError_t, hipDevice_t, hipMemcpyKind, hipPointer_attribute, hsa_status_t;
typedef void *hipDeviceptr_t, *hipStream_t;
#endif

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, INVALID_DEVICE = 101, NOT_FOUND = 500, HSA_INVALID_ALLOCATION = 0x1003 };
enum { TO_DEVICE = 1, IS_MANAGED = 8 };
#define FREE_BYTES (8ULL << 30)
/* The runtime cuts allocations from larger blocks, and exports a whole block. */
#define OFFSET_IN_BLOCK (3 * 4096)
#define FAIL(error) (last_error = (error))

/* The device's addresses; and where the bytes are, which is elsewhere if the CPU may not touch those. */
struct allocation {
	struct allocation *next;
	char *device, *bytes;
	size_t length, to_clear; /* hipMemset returns before it has begun */
	int gpu, managed;
};

static __thread int current_gpu, last_error;
static struct allocation *allocations;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int gpu_count(void) { return setting("STANDIN_AMD_GPUS", 0); }

static struct allocation *find(const void *pointer, size_t length)
{
	pthread_mutex_lock(&lock);
	struct allocation *found = allocations;
	while (found && ((char *)pointer < found->device || (char *)pointer + length > found->device + found->length))
		found = found->next;
	pthread_mutex_unlock(&lock);
	return found;
}

const char *hipGetErrorName(hipError_t error) { return (int)error == OUT_OF_MEMORY ? "hipErrorOutOfMemory" : "hipErrorUnknown"; }

hipError_t hipGetLastError(void)
{
	int error = last_error;
	return last_error = 0, error;
}

hipError_t hipGetDeviceCount(int *count)
{
	FAIL_IF_INJECTED(__func__);
	return (*count = gpu_count()) ? 0 : FAIL(NO_DEVICE);
}

hipError_t hipGetDevice(int *gpu)
{
	require(!last_error && !current_gpu, "an error, or another current GPU, was left on this thread");
	return *gpu = current_gpu, 0;
}

hipError_t hipSetDevice(int gpu) { return gpu < gpu_count() ? current_gpu = gpu, 0 : FAIL(INVALID_DEVICE); }

hipError_t hipDeviceGetName(char *name, int length, hipDevice_t gpu) { return snprintf(name, length, "Stand-in Instinct"), 0; }

hipError_t hipDeviceGetPCIBusId(char *text, int length, int gpu) { return snprintf(text, length, "0000:%x5:00.0", 10 + gpu), 0; }

hipError_t hipMemGetInfo(size_t *available, size_t *total) { return *available = *total = FREE_BYTES, 0; }

static char *map(size_t length, int protection)
{
	return (char *)mmap(NULL, length + OFFSET_IN_BLOCK, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) + OFFSET_IN_BLOCK;
}

static hipError_t reserve(void **pointer, size_t length, bool managed)
{
	if (length > FREE_BYTES)
		return FAIL(OUT_OF_MEMORY);
	struct allocation *made = allocate(sizeof *made);
	*made = (struct allocation){.length = length, .gpu = current_gpu, .managed = managed, .bytes = map(length, PROT_READ | PROT_WRITE)};
	*pointer = made->device = setting("STANDIN_GPU_OPAQUE", 0) ? map(length, PROT_NONE) : made->bytes;
	memset(made->bytes, 0xdd, length < 1 << 20 ? length : 1 << 20);
	pthread_mutex_lock(&lock);
	made->next = allocations, allocations = made;
	pthread_mutex_unlock(&lock);
	record("alloc_amd gpu=%d address=%lu", current_gpu, (uintptr_t)made->device);
	return 0;
}

hipError_t hipMalloc(void **pointer, size_t length) { return reserve(pointer, length, false); }

hipError_t hipMallocManaged(void **pointer, size_t length, unsigned flags) { return reserve(pointer, length, true); }

hipError_t hipFree(void *pointer)
{
	pthread_mutex_lock(&lock);
	struct allocation **link = &allocations, *found;
	while (*link && (*link)->device != pointer)
		link = &(*link)->next;
	require((found = *link), "something was freed that is no allocation");
	*link = found->next;
	pthread_mutex_unlock(&lock);
	munmap(found->bytes - OFFSET_IN_BLOCK, found->length + OFFSET_IN_BLOCK);
	if (found->device != found->bytes)
		munmap(found->device - OFFSET_IN_BLOCK, found->length + OFFSET_IN_BLOCK);
	record("dealloc_amd");
	return poison_and_free(found, sizeof *found), 0;
}

hipError_t hipMemset(void *pointer, int value, size_t length)
{
	struct allocation *found = find(pointer, length);
	require(found && found->device == pointer && !value, "the stand-in only clears the start of an allocation");
	return found->to_clear = length, 0;
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
	pthread_mutex_lock(&lock);
	for (struct allocation *each = allocations; each; each = each->next)
		if (each->gpu == current_gpu)
			memset(each->bytes, 0, each->to_clear), each->to_clear = 0;
	pthread_mutex_unlock(&lock);
	return 0;
}

hipError_t hipMemcpy(void *to, const void *from, size_t length, hipMemcpyKind kind)
{
	const char *device = (int)kind == TO_DEVICE ? to : from;
	struct allocation *found = find(device, length);
	require(found && found->gpu == current_gpu, "a device address is outside the current GPU's allocations");
	char *bytes = found->bytes + (device - found->device);
	return (int)kind == TO_DEVICE ? memcpy(bytes, from, length) : memcpy(to, bytes, length), 0;
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t *start, size_t *length, hipDeviceptr_t pointer)
{
	struct allocation *found = find(pointer, 1);
	return found ? *start = found->device, *length = found->length, 0 : FAIL(NOT_FOUND);
}

hipError_t hipPointerGetAttribute(void *value, hipPointer_attribute attribute, hipDeviceptr_t pointer)
{
	struct allocation *found = find(pointer, 1);
	return found ? *(int *)value = (int)attribute == IS_MANAGED ? found->managed : found->gpu, 0 : FAIL(INVALID_VALUE);
}

hsa_status_t hsa_amd_portable_export_dmabuf(const void *pointer, size_t length, int *descriptor, uint64_t *offset)
{
	FAIL_IF_INJECTED(__func__);
	struct allocation *found = find(pointer, length);
	if (!found || found->managed)
		return (hsa_status_t)HSA_INVALID_ALLOCATION;
	*offset = OFFSET_IN_BLOCK + ((char *)pointer - found->device);
	return *descriptor = eventfd(0, EFD_CLOEXEC), 0;
}
