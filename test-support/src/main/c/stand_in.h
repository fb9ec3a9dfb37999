/*
 * A libibverbs for tests of what the mlx5 rig cannot show. It does a provider's work for each request but moves no payload, so it
 * proves nothing about data. docs/testing.md lists the environment variables that shape it.
 */
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

#define GID_SLOTS 16
/* A remote key carries its owner's process id above this many bits, so that a last byte can be delivered. */
#define KEY_SERIAL_BITS 8

struct device {
	struct ibv_device verbs;
	struct ibv_port_attr port;
	uint32_t speed, total_speed;
	uint32_t vendor, part, reads;
	bool unopenable, basic, dual_port;
	struct ibv_gid_entry gids[GID_SLOTS];
};

/* Times are in ticks of now(). */
struct timing {
	uint64_t delay;
	double ticks_per_byte;
};

struct context {
	struct device device;
	struct timing timing;
	uint64_t link_free_at;
	struct ibv_async_event event;
	struct verbs_context verbs;
};

static inline struct context *context_of(struct ibv_context *verbs)
{
	return (struct context *)((char *)verbs - offsetof(struct context, verbs.context));
}

/* support.c */
long setting(const char *name, long absent);
int injected_errno(const char *function);
void record(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *allocate(size_t size);
void poison_and_free(void *object, size_t size);
struct timing timing_from_settings(void);
uint64_t nanoseconds(void);
void violation(const char *what) __attribute__((noreturn));

static inline void require(bool holds, const char *otherwise)
{
	if (__builtin_expect(!holds, false))
		violation(otherwise);
}

#ifdef __x86_64__
static inline uint64_t now(void) { return __builtin_ia32_rdtsc(); }
#else
static inline uint64_t now(void) { return nanoseconds(); }
#endif

/* memory.c */
void require_registered(struct ibv_sge *element, bool written);
struct ibv_mw *alloc_mw(struct ibv_pd *domain, enum ibv_mw_type type);
int dealloc_mw(struct ibv_mw *window);

/* events.c */
int req_notify_cq(struct ibv_cq *cq, int solicited_only);

/* receives.c */
int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **rejected);
int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *request, struct ibv_recv_wr **rejected);

/* sends.c */
int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **rejected);
int poll_cq(struct ibv_cq *cq, int limit, struct ibv_wc *completions);

#pragma GCC visibility pop

#define FAIL_WITH_NULL_IF_INJECTED(function) do { if ((errno = injected_errno(function))) return NULL; } while (0)
#define FAIL_IF_INJECTED(function) do { int error = injected_errno(function); if (error) return error; } while (0)
