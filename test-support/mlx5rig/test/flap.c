/* Tests the rig: cut links, dropped packets, the time that retries take, and neighbours that do not answer. */
#include "pair.h"
#include <poll.h>

#define CUT "../target/mlx5rig/cut"
#define DROP "../target/mlx5rig/drop"

/* Reading the port's state makes the rig look at its files. */
static long set(const char *file, bool present)
{
    if (present) close(creat(file, 0600));
    else unlink(file);
    return port_file(1, "state");
}

static int next_event(struct ibv_context *context, int milliseconds)
{
    struct ibv_async_event event;
    if (poll(&(struct pollfd){context->async_fd, POLLIN}, 1, milliseconds) != 1 || ibv_get_async_event(context, &event)) return NONE;
    ibv_ack_async_event(&event);
    return event.element.port_num == 1 ? (int)event.event_type : NONE;
}

static void comes_up_late(void)
{
    struct ibv_context *context = open_device(1);
    EXPECT(port_of(context).state == IBV_PORT_DOWN && port_of(context).lid == 0xffff && port_file(1, "state") == IBV_PORT_DOWN);
    unlink(CUT);
    EXPECT(next_event(context, LONGEST_WAIT_MS) == IBV_EVENT_PORT_ACTIVE);
    EXPECT(port_of(context).state == IBV_PORT_ACTIVE && port_of(context).lid == 2 && port_file(1, "lid") == 2);
    EXPECT(port_file(1, "counters/link_downed") == 0);
}

static void survives(const char *file, bool down)
{
    struct end out[2], in[2];
    open_pair(0, 1, out, 7), open_pair(1, 0, in, 7);
    struct ibv_context *context = out[1].qp->context;
    long downed = port_file(1, "counters/link_downed");
    EXPECT(set(file, true) == (down ? IBV_PORT_DOWN : IBV_PORT_ACTIVE));
    start(out, IBV_WR_RDMA_WRITE, SIZE), start(in, IBV_WR_RDMA_WRITE, SIZE);
    EXPECT(await(out[0], 50) == NONE && await(in[0], 0) == NONE && !arrived(out, 1) && !arrived(in, 1));
    EXPECT(next_event(context, down ? LONGEST_WAIT_MS : 0) == (down ? IBV_EVENT_PORT_ERR : NONE));
    EXPECT(set(file, false) == IBV_PORT_ACTIVE);
    EXPECT(await(out[0], LONGEST_WAIT_MS) == IBV_WC_SUCCESS && await(in[0], LONGEST_WAIT_MS) == IBV_WC_SUCCESS);
    EXPECT(arrived(out, SIZE) && arrived(in, SIZE));
    EXPECT(next_event(context, down ? LONGEST_WAIT_MS : 0) == (down ? IBV_EVENT_PORT_ACTIVE : NONE));
    EXPECT(next_event(out[0].qp->context, 0) == NONE && port_file(1, "counters/link_downed") == downed + down);
}

static void gives_up_after_its_retries(void)
{
    struct end ends[2], stopped[2];
    open_pair(0, 1, ends, 2), open_pair(0, 1, stopped, 7);
    set(DROP, true);
    uint64_t from = now();
    start(stopped, IBV_WR_RDMA_WRITE, SIZE);
    EXPECT(write_once(ends) == IBV_WC_RETRY_EXC_ERR && now() - from >= 2 * 2 * (4096ull << 16));
    NEED(!ibv_modify_qp(stopped[0].qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE));
    EXPECT(await(stopped[0], LONGEST_WAIT_MS) == IBV_WC_WR_FLUSH_ERR);
    set(DROP, false);
}

static void waits_for_a_neighbour(void)
{
    struct end ends[2], stranger = open_end(4);
    open_pair(2, 3, ends, 1);
    EXPECT(write_once(ends) == IBV_WC_SUCCESS);
    uint64_t from = now();
    EXPECT(connect_to(stranger, ends[1], 1, 0) == ETIMEDOUT && now() - from >= 1000 * MS);
    set(CUT, true);
    struct ibv_ah_attr a = route(ends[1].qp->context, ends[0].qp->context);
    EXPECT(!ibv_create_ah(ends[1].qp->pd, &a) && errno == ETIMEDOUT && now() - from >= 2000ull * MS);
    set(CUT, false);
    EXPECT(ibv_create_ah(ends[1].qp->pd, &a));
}

int main(void)
{
    unlink(DROP);
    set(CUT, true);
    comes_up_late();
    survives(CUT, true);
    survives(DROP, false);
    gives_up_after_its_retries();
    waits_for_a_neighbour();
    return failures;
}
