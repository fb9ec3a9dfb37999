/* Settings, injected faults, the call log and the clock. */
#include "stand_in.h"
#include <stdarg.h>
#include <time.h>

long setting(const char *name, long absent)
{
	const char *text = getenv(name);
	return text && *text ? strtol(text, NULL, 0) : absent;
}

int injected_errno(const char *function)
{
	const char *fault = getenv("STANDIN_FAIL");
	size_t length = strlen(function);
	return fault && !strncmp(fault, function, length) && fault[length] == ':' ? atoi(fault + length + 1) : 0;
}

void record(const char *format, ...)
{
	const char *path = getenv("STANDIN_LOG");
	FILE *log = path ? fopen(path, "a") : NULL;
	if (!log)
		return;
	va_list arguments;
	va_start(arguments, format);
	vfprintf(log, format, arguments);
	va_end(arguments);
	fputc('\n', log);
	fclose(log);
}

/* Whole cache lines, so that the queues of two threads never share one. */
void *allocate(size_t size)
{
	size = (size + 127) & ~(size_t)127;
	return memset(aligned_alloc(128, size), 0, size);
}

void poison_and_free(void *object, size_t size)
{
	memset(object, 0xdd, size);
	__asm__ volatile("" : : "r"(object) : "memory"); /* or the compiler drops the memset */
	free(object);
}

uint64_t nanoseconds(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* Reads both clocks at one moment, taking the tightest of several tries in case the thread is preempted. */
static void read_clocks(uint64_t *ticks, uint64_t *nanos)
{
	uint64_t tightest = UINT64_MAX;
	for (int i = 0; i < 16; i++) {
		uint64_t before = now(), middle = nanoseconds(), spread = now() - before;
		if (spread < tightest)
			tightest = spread, *ticks = before + spread / 2, *nanos = middle;
	}
}

struct timing timing_from_settings(void)
{
	long delay = setting("STANDIN_DELAY_NS", 0);
	long gigabits = setting("STANDIN_LINK_GBPS", 0);
	if (!delay && !gigabits)
		return (struct timing){0};

	uint64_t first_tick = 0, first_nano = 0, last_tick = 0, last_nano = 0;
	read_clocks(&first_tick, &first_nano);
	usleep(5000);
	read_clocks(&last_tick, &last_nano);
	double ticks_per_nano = (double)(last_tick - first_tick) / (last_nano - first_nano);

	return (struct timing){
		.delay = delay * ticks_per_nano,
		.ticks_per_byte = gigabits ? 8 * ticks_per_nano / gigabits : 0,
	};
}

void violation(const char *what)
{
	fprintf(stderr, "the stand-in library was misused: %s\n", what);
	abort();
}

void unimplemented(const char *name)
{
	fprintf(stderr, "the stand-in libibverbs does not implement %s\n", name);
	abort();
}

/* Provider libraries that a C program links call this as they load. */
void verbs_register_driver_34(const void *operations) {}
