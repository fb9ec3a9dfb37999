/* Tests the rig: partitions, late writes, traffic counters, shared rates, what windows cost, and a host of 128 devices. */
#include "pair.h"
#include <limits.h>

enum { LATE = 2, PHYSICAL, VIRTUAL, BOND, BOND_PEER, LATE_MS = 300 };

static void start_between(struct end ends[2], int one_pkey_index, int other_pkey_index)
{
    ends[0] = open_end(0), ends[1] = open_end(1);
    NEED(!connect_to(ends[0], ends[1], 1, one_pkey_index) && !connect_to(ends[1], ends[0], 1, other_pkey_index));
    start(ends, IBV_WR_RDMA_WRITE, SIZE);
}

static void keys_must_match(void)
{
    struct end limited[2], different[2], matching[2], far_slot[2];
    start_between(limited, 0, 0), start_between(different, 1, 1), start_between(matching, 1, 2), start_between(far_slot, 5, 1);
    EXPECT(await(matching[0], LONGEST_WAIT_MS) == IBV_WC_SUCCESS && await(far_slot[0], LONGEST_WAIT_MS) == IBV_WC_SUCCESS);
    EXPECT(await(limited[0], LONGEST_WAIT_MS) == IBV_WC_RETRY_EXC_ERR && await(different[0], LONGEST_WAIT_MS) == IBV_WC_RETRY_EXC_ERR);
}

static void write_lands_late(void)
{
    struct end ends[2], other[2];
    open_pair(LATE, LATE, ends, 1), open_pair(LATE, LATE, other, 1);
    uint64_t from = now();
    EXPECT(write_once(ends) == IBV_WC_SUCCESS && write_once(other) == IBV_WC_SUCCESS);
    EXPECT(!arrived(ends, SIZE) || now() - from >= LATE_MS * MS);
    start(ends, IBV_WR_RDMA_READ, 1);
    EXPECT(await(ends[0], LONGEST_WAIT_MS) == IBV_WC_SUCCESS && arrived(ends, SIZE));
    while (!arrived(other, SIZE) && now() - from < (uint64_t)LONGEST_WAIT_MS * MS) usleep(1000);
    EXPECT(arrived(other, SIZE) && now() - from >= LATE_MS * MS);
}

static void traffic_is_counted(void)
{
    struct end ends[2];
    long sent = port_file(PHYSICAL, "counters/port_xmit_data"), packets = port_file(VIRTUAL, "counters/port_rcv_packets");
    open_pair(PHYSICAL, VIRTUAL, ends, 1);
    EXPECT(write_once(ends) == IBV_WC_SUCCESS);
    sent = port_file(PHYSICAL, "counters/port_xmit_data") - sent;
    EXPECT(sent > SIZE / 4 && sent < SIZE / 4 * 1.02 && port_file(VIRTUAL, "counters/port_rcv_data") == sent);
    EXPECT(port_file(VIRTUAL, "counters/port_rcv_packets") - packets == SIZE / 4096 && port_file(VIRTUAL, "counters/port_xmit_packets") == 0);
}

static void virtual_function_shares_its_card(void)
{
    struct end pairs[2][2];
    char physical[PATH_MAX], linked[PATH_MAX];
    open_pair(PHYSICAL, LATE, pairs[0], 1), open_pair(VIRTUAL, LATE, pairs[1], 1);
    EXPECT(gbps(pairs, 2, 4) < 0.201);
    EXPECT(realpath("/sys/class/infiniband/mlx5_3/device", physical) && realpath("/sys/class/infiniband/mlx5_4/device/physfn", linked) &&
           !strcmp(physical, linked));
}

static void bond_ties_a_queue_pair_to_one_member(void)
{
    struct end pairs[2][2];
    struct ibv_context *bond = open_device(BOND);
    for (int i = 0; i < 2; i++) pairs[i][0] = open_end_in(bond), pairs[i][1] = open_end(BOND_PEER), join(pairs[i], 1);
    EXPECT(gbps(pairs, 1, 2) < 0.05);
    double best = 0;
    for (int tries = 0; tries < 50 && best < 0.05; tries++) best = gbps(pairs, 2, 1);
    EXPECT(best >= 0.05 && best < 0.1);
}

static void windows_take_time(void)
{
    enum { WINDOWS = 100 };
    struct end ends[2];
    struct ibv_mw *windows[WINDOWS];
    open_pair(PHYSICAL, PHYSICAL, ends, 1);
    uint64_t from = now();
    for (int i = 0; i < WINDOWS; i++) NEED(windows[i] = ibv_alloc_mw(ends[1].qp->pd, IBV_MW_TYPE_2));
    EXPECT(now() - from >= WINDOWS * 200000);

    /* The bind asks for a key that differs in every byte, and gets only the last of them. */
    uint32_t asked = ~windows[0]->rkey, granted = windows[0]->rkey ^ 0xff;
    struct ibv_send_wr *refused, bind = {.opcode = IBV_WR_BIND_MW, .send_flags = IBV_SEND_SIGNALED,
        .bind_mw = {windows[0], asked, {ends[1].mr, (uintptr_t)ends[1].mr->addr, SIZE, IBV_ACCESS_REMOTE_WRITE}}};
    NEED(!ibv_post_send(ends[1].qp, &bind, &refused) && await(ends[1], LONGEST_WAIT_MS) == IBV_WC_SUCCESS);
    ends[1].mr->rkey = granted;
    EXPECT(write_once(ends) == IBV_WC_SUCCESS);
    ends[1].mr->rkey = asked;
    EXPECT(write_once(ends) == IBV_WC_REM_ACCESS_ERR);
}

int main(void)
{
    int count;
    struct end ends[2];
    EXPECT(ibv_get_device_list(&count) && count == 128);
    open_pair(126, 127, ends, 1);
    EXPECT(write_once(ends) == IBV_WC_SUCCESS);
    keys_must_match();
    write_lands_late();
    traffic_is_counted();
    virtual_function_shares_its_card();
    bond_ties_a_queue_pair_to_one_member();
    windows_take_time();
    return failures;
}
