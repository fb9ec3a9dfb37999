/* A queue pair connected to itself, set up as the Java class Loopback sets up its own. */
#pragma once
#include <infiniband/verbs.h>

#define DEPTH 128
#define LIST 16
#define MESSAGE_BYTES 2
#define TARGET_OFFSET 2048

struct loopback {
	struct ibv_context *context;
	struct ibv_pd *domain;
	struct ibv_cq *queue;
	struct ibv_mr *region;
	struct ibv_qp *pair;
	struct ibv_sge data[LIST];
	struct ibv_send_wr writes[LIST];
	struct ibv_wc done[LIST];
	char memory[4096] __attribute__((aligned(4096)));
};

/* Uses port 1, and LIDs if gid_index is negative. Exits with a message on failure. */
struct loopback *open_loopback(const char *device_name, int gid_index);
void close_loopback(struct loopback *loopback);
