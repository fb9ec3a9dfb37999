/* Two connected queue pairs on devices of one host, for the tests of a described host. */
#pragma once
#include "loopback.h"
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { SIZE = 256 << 10, MS = 1000000, LONGEST_WAIT_MS = 20000, NONE = -1 };
struct end { struct ibv_mr *mr; struct ibv_qp *qp; };

/* The device whose name ends in that number. */
static inline struct ibv_context *open_device(int number)
{
    struct ibv_device **device = ibv_get_device_list(NULL);
    while (atoi(strrchr(ibv_get_device_name(*device), '_') + 1) != number) device++;
    return ibv_open_device(*device);
}

static inline struct end open_end_in(struct ibv_context *context)
{
    static int fill;
    struct ibv_pd *pd = ibv_alloc_pd(context);
    struct ibv_cq *cq = ibv_create_cq(context, DEPTH, NULL, NULL, 0);
    return (struct end){ibv_reg_mr(pd, memset(malloc(SIZE), ++fill, SIZE), SIZE, ACCESS | IBV_ACCESS_MW_BIND),
                        ibv_create_qp(pd, &(struct ibv_qp_init_attr){
                            .send_cq = cq, .recv_cq = cq, .cap = {DEPTH, 1, 1, 1}, .qp_type = IBV_QPT_RC})};
}

static inline struct end open_end(int number) { return open_end_in(open_device(number)); }

static inline struct ibv_port_attr port_of(struct ibv_context *context)
{
    struct ibv_port_attr port;
    NEED(!ibv_query_port(context, 1, &port));
    return port;
}

/* On RoCE this uses the last GID of each table, which is the address as RoCE v2. */
static inline struct ibv_ah_attr route(struct ibv_context *from, struct ibv_context *to)
{
    struct ibv_gid_entry gids[8];
    struct ibv_ah_attr a = {.dlid = port_of(to).lid, .port_num = 1, .is_global = port_of(to).link_layer == IBV_LINK_LAYER_ETHERNET};
    a.grh.sgid_index = ibv_query_gid_table(from, gids, 8, 0) - 1;
    a.grh.dgid = gids[ibv_query_gid_table(to, gids, 8, 0) - 1].gid;
    return a;
}

/* Returns 0 or an errno. Each retry lasts 0.54 s. */
static inline int connect_to(struct end from, struct end to, int retries, int pkey_index)
{
    return make_ready(from.qp, (struct ibv_qp_attr){.dest_qp_num = to.qp->qp_num, .ah_attr = route(from.qp->context, to.qp->context),
                                                    .timeout = 10, .retry_cnt = retries, .pkey_index = pkey_index});
}

static inline void join(struct end ends[2], int retries)
{
    NEED(!connect_to(ends[0], ends[1], retries, 0) && !connect_to(ends[1], ends[0], retries, 0));
}

static inline void open_pair(int one, int other, struct end ends[2], int retries)
{
    ends[0] = open_end(one), ends[1] = open_end(other);
    join(ends, retries);
}

static inline void start(struct end ends[2], int opcode, uint32_t length)
{
    post(ends[0].qp, 0, opcode, 0, (struct ibv_sge){(uintptr_t)ends[0].mr->addr, length, ends[0].mr->lkey}, ends[1].mr->addr, ends[1].mr->rkey);
}

/* The next completion's status, or NONE. */
static inline int await(struct end end, int milliseconds)
{
    struct ibv_wc done;
    for (uint64_t deadline = now() + (uint64_t)milliseconds * MS; !ibv_poll_cq(end.qp->send_cq, 1, &done); usleep(100))
        if (now() > deadline) return NONE;
    return done.status;
}

static inline int write_once(struct end ends[2]) { return start(ends, IBV_WR_RDMA_WRITE, SIZE), await(ends[0], LONGEST_WAIT_MS); }
static inline bool arrived(struct end ends[2], size_t length) { return !memcmp(ends[0].mr->addr, ends[1].mr->addr, length); }

/* The number that a file of the device's port begins with, or NONE. */
static inline long port_file(int number, const char *name)
{
    char path[128];
    long value = NONE;
    sprintf(path, "/sys/class/infiniband/mlx5_%d/ports/1/%s", number, name);
    FILE *file = fopen(path, "r");
    if (file && fscanf(file, "%li", &value) != 1) value = NONE;
    if (file) fclose(file);
    return value;
}

/* The rate of all the pairs together, each with a write in flight. A busy machine may make it any amount lower. */
static inline double gbps(struct end (*pairs)[2], int count, int writes)
{
    uint64_t from = now();
    for (int i = 0; i < writes; i++) {
        for (int p = 0; p < count; p++) start(pairs[p], IBV_WR_RDMA_WRITE, SIZE - i % 2); /* Equal writes could make up for lost time. */
        for (int p = 0; p < count; p++) EXPECT(await(pairs[p][0], LONGEST_WAIT_MS) == IBV_WC_SUCCESS);
    }
    return 8.0 * SIZE * writes * count / (now() - from);
}
