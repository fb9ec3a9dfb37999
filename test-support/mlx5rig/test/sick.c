/* Tests the rig: each fault of sick.host must show, and only where it is. */
#include "pair.h"
#include <pthread.h>

static void *open_stuck_end(void *returned)
{
    open_end(3);
    *(_Atomic int *)returned = 1;
    return NULL;
}

int main(void)
{
    struct end ends[2];
    _Atomic int returned = 0;
    pthread_create(&(pthread_t){0}, NULL, open_stuck_end, &returned);
    unlink("../target/mlx5rig/reset");

    long errors = port_file(0, "counters/symbol_error");
    open_pair(0, 1, ends, 1);
    EXPECT(gbps(&ends, 1, 300) < 2.02);
    EXPECT(arrived(ends, SIZE));
    EXPECT(port_file(0, "counters/symbol_error") > errors && port_file(0, "counters/link_downed") == 3 && port_file(1, "counters/symbol_error") == 0);

    open_pair(0, 2, ends, 1);
    EXPECT(write_once(ends) == IBV_WC_RETRY_EXC_ERR);

    struct ibv_async_event event;
    open_pair(0, 4, ends, 1);
    EXPECT(write_once(ends) == IBV_WC_SUCCESS);
    close(creat("../target/mlx5rig/reset", 0600));
    EXPECT(!ibv_get_async_event(ends[1].mr->context, &event) && event.event_type == IBV_EVENT_DEVICE_FATAL);
    EXPECT(!ibv_alloc_pd(ends[1].mr->context) && errno == EIO);
    EXPECT(ibv_destroy_qp(ends[1].qp) == EIO);
    EXPECT(write_once(ends) == IBV_WC_RETRY_EXC_ERR);
    open_pair(0, 4, ends, 1);
    EXPECT(write_once(ends) == IBV_WC_SUCCESS);

    EXPECT(!returned);
    return failures;
}
