/* Tests the rig: rdma_cm through librdmacm. With `described` it adds the cases that need cm.host. */
#include "expect.h"
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <rdma/rdma_verbs.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAILS(call, error) EXPECT((call) == -1 && errno == (error))
#define NEXT(channel, type) next(channel, RDMA_CM_EVENT_##type, __LINE__)
#define HERE "127.0.0.1"

static struct rdma_event_channel *clients, *servers;
static char private_data[256];

static struct sockaddr *at(const char *text, int port)
{
    struct sockaddr_in6 *v6 = calloc(1, sizeof *v6);
    struct sockaddr_in *v4 = (void *)v6;
    *v4 = (struct sockaddr_in){strchr(text, ':') ? AF_INET6 : AF_INET, htons(port)};
    inet_pton(v4->sin_family, text, v4->sin_family == AF_INET ? (void *)&v4->sin_addr : &v6->sin6_addr);
    return (void *)v6;
}

static int port_of(struct rdma_cm_id *id) { return ntohs(rdma_get_src_port(id)); }
static bool is_quiet(struct rdma_event_channel *channel) { return !poll(&(struct pollfd){channel->fd, POLLIN}, 1, 0); }

/* TIMEWAIT_EXIT comes seconds after a disconnect, so it is passed over unless it is the event wanted. */
static struct rdma_cm_event next(struct rdma_event_channel *channel, enum rdma_cm_event_type type, int line)
{
    struct rdma_cm_event *event, copy;
    do {
        NEED(!rdma_get_cm_event(channel, &event));
        copy = *event;
        if (copy.param.conn.private_data_len) memcpy(private_data, copy.param.conn.private_data, copy.param.conn.private_data_len);
        rdma_ack_cm_event(event);
    } while (copy.event != type && copy.event == RDMA_CM_EVENT_TIMEWAIT_EXIT);
    if (copy.event != type) printf("FAILED line %d: %s, status %d\n", line, rdma_event_str(copy.event), copy.status), exit(1);
    return copy;
}

static struct rdma_cm_id *new_id(struct rdma_event_channel *channel)
{
    struct rdma_cm_id *id;
    NEED(!rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
    return id;
}

static struct rdma_cm_id *listen_at(const char *address, int backlog)
{
    struct rdma_cm_id *id = new_id(servers);
    NEED(!rdma_bind_addr(id, at(address, 0)) && !rdma_listen(id, backlog));
    return id;
}

static struct rdma_cm_id *resolve(const char *from, const char *to, int port)
{
    struct rdma_cm_id *id = new_id(clients);
    NEED(!rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &(uint8_t){104}, 1));
    NEED(!rdma_resolve_addr(id, from ? at(from, 0) : NULL, at(to, port), 1000));
    NEXT(clients, ADDR_RESOLVED);
    NEED(!rdma_resolve_route(id, 1000));
    NEXT(clients, ROUTE_RESOLVED);
    return id;
}

static struct rdma_cm_id *call(int port)
{
    struct rdma_cm_id *id = resolve(NULL, HERE, port);
    NEED(!rdma_connect(id, &(struct rdma_conn_param){.qp_num = 1234}));
    return id;
}

static bool is_listed(int port)
{
    char command[64];
    sprintf(command, "mlx5rig-listeners | grep -q ':%d '", port);
    return !system(command);
}

static void binding(void)
{
    struct rdma_cm_id *listener = listen_at(HERE, 0), *one = new_id(servers), *other = new_id(servers);
    int port = port_of(listener);
    EXPECT(port >= 32768 && listener->verbs && is_listed(port));
    FAILS(rdma_bind_addr(one, at(HERE, port)), EADDRINUSE);
    FAILS(rdma_bind_addr(one, at("0.0.0.0", port)), EADDRNOTAVAIL);
    FAILS(rdma_bind_addr(one, at("192.0.2.77", 0)), EADDRNOTAVAIL);
    rdma_destroy_id(listener);
    EXPECT(!is_listed(port));
    for (int i = 0; i < 2; i++) {
        EXPECT(!rdma_set_option(i ? one : other, RDMA_OPTION_ID, RDMA_OPTION_ID_REUSEADDR, &(int){1}, sizeof(int)));
        EXPECT(!rdma_bind_addr(i ? one : other, at(HERE, port)));
    }
    FAILS(rdma_listen(one, 0), EADDRINUSE);
    rdma_destroy_id(other);
    EXPECT(!rdma_listen(one, 0));
    rdma_destroy_id(one);
}

static void resolving(void)
{
    struct rdma_cm_id *id = new_id(clients);
    FAILS(rdma_resolve_addr(id, NULL, at("192.0.2.77", 1), 10), ENETUNREACH);
    FAILS(rdma_disconnect(id), EINVAL);
    rdma_destroy_id(id);
}

static void exchanging(const char *listen_address, const char *from, const char *to, enum ibv_mtu mtu)
{
    struct ibv_qp_init_attr shape = {.cap = {4, 4, 1, 1}, .qp_type = IBV_QPT_RC, .sq_sig_all = 1};
    struct rdma_cm_id *listener = listen_at(listen_address, 0), *client = resolve(from, to, port_of(listener));
    struct rdma_conn_param terms = {NULL, 57, .responder_resources = 2, .initiator_depth = 3, .retry_count = 9, .rnr_retry_count = 7};
    char bytes[64] = "payload";
    NEED(!rdma_create_qp(client, NULL, &(struct ibv_qp_init_attr){.cap = shape.cap, .qp_type = IBV_QPT_RC, .sq_sig_all = 1}));
    EXPECT(!rdma_set_option(client, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &(uint8_t){21}, 1));
    terms.private_data = bytes;
    FAILS(rdma_connect(client, &terms), EINVAL);
    terms.private_data_len = 3;
    NEED(!rdma_connect(client, &terms));

    struct rdma_cm_event e = NEXT(servers, CONNECT_REQUEST);
    struct rdma_cm_id *server = e.id;
    EXPECT(e.param.conn.private_data_len == 56 && !strcmp(private_data, "pay") && e.param.conn.retry_count == 7);
    EXPECT(e.param.conn.responder_resources == 3 && e.param.conn.initiator_depth == 2 && e.listen_id == listener);
    EXPECT(rdma_get_dst_port(server) == rdma_get_src_port(client) && (server->verbs != client->verbs) == !!from);
    NEED(!rdma_create_qp(server, NULL, &shape));
    struct ibv_mr *inbox = rdma_reg_msgs(server, bytes + 32, 32), *letter = rdma_reg_msgs(client, bytes, 32);
    NEED(!rdma_post_recv(server, NULL, bytes + 32, 32, inbox) && !rdma_accept(server, &terms));
    EXPECT(NEXT(clients, ESTABLISHED).param.conn.private_data_len == 196);
    NEXT(servers, ESTABLISHED);

    struct ibv_wc done;
    struct ibv_qp_attr a;
    NEED(!rdma_post_send(client, NULL, bytes, 8, letter, 0));
    EXPECT(rdma_get_recv_comp(server, &done) == 1 && !done.status && !strcmp(bytes + 32, "payload"));
    EXPECT(!ibv_query_qp(client->qp, &a, IBV_QP_AV, &shape) && a.timeout == 21 && a.path_mtu == mtu);
    EXPECT(!ibv_query_qp(server->qp, &a, IBV_QP_AV, &shape) && a.timeout == 19 && a.ah_attr.grh.traffic_class == (a.ah_attr.is_global ? 104 : 0));

    EXPECT(!rdma_disconnect(client));
    NEXT(servers, DISCONNECTED);
    EXPECT(is_quiet(clients) && server->qp->state == IBV_QPS_RTS); /* Both wait for the server's program. */
    EXPECT(!rdma_disconnect(server));
    NEXT(clients, DISCONNECTED);
    rdma_dereg_mr(inbox), rdma_dereg_mr(letter), rdma_destroy_qp(client), rdma_destroy_qp(server);
    rdma_destroy_id(client), rdma_destroy_id(server), rdma_destroy_id(listener);
}

static void establishing_by_hand(void)
{
    struct rdma_cm_id *listener = listen_at(HERE, 0), *client = call(port_of(listener)), *server = NEXT(servers, CONNECT_REQUEST).id;
    struct ibv_qp_attr near = {IBV_QPS_RTR}, far = {IBV_QPS_RTS};
    int mask;
    FAILS(rdma_init_qp_attr(client, &near, &mask), EINVAL);
    NEED(!rdma_init_qp_attr(server, &far, &mask) && !rdma_accept(server, &(struct rdma_conn_param){.qp_num = 99}));
    NEXT(clients, CONNECT_RESPONSE);
    EXPECT(!rdma_init_qp_attr(client, &near, &mask) && near.dest_qp_num == 99 && near.rq_psn == far.sq_psn && is_quiet(servers));
    EXPECT(!rdma_establish(client));
    EXPECT(!is_quiet(servers) && !rdma_migrate_id(server, clients) && is_quiet(servers));
    EXPECT(NEXT(clients, ESTABLISHED).id == server);
    rdma_destroy_id(client);
    EXPECT(NEXT(clients, DISCONNECTED).id == server);
    rdma_destroy_id(server), rdma_destroy_id(listener);
}

static void refusing(void)
{
    struct rdma_cm_id *listener = listen_at(HERE, 1);
    int port = port_of(listener);
    struct rdma_cm_id *client = call(port), *server = NEXT(servers, CONNECT_REQUEST).id;
    EXPECT(!rdma_reject(server, "no", 2));
    struct rdma_cm_event e = NEXT(clients, REJECTED);
    EXPECT(e.status == 28 && e.param.conn.private_data_len == 148 && !strcmp(private_data, "no"));
    rdma_destroy_id(client), rdma_destroy_id(server);

    client = call(port), server = NEXT(servers, CONNECT_REQUEST).id;
    rdma_destroy_id(client);
    EXPECT(is_quiet(servers));
    FAILS(rdma_accept(server, &(struct rdma_conn_param){}), EINVAL);
    rdma_destroy_id(server);

    struct rdma_cm_id *first = call(port), *second = call(port);
    server = NEXT(servers, CONNECT_REQUEST).id;
    rdma_destroy_id(server);
    EXPECT(NEXT(clients, REJECTED).id == first);
    rdma_destroy_id(first), rdma_destroy_id(second);
    EXPECT(is_quiet(servers)); /* The second was beyond the backlog. */

    client = call(port);
    rdma_destroy_id(listener);
    EXPECT(NEXT(clients, REJECTED).status == 28 && is_quiet(servers));
    rdma_destroy_id(client);
    client = call(port);
    EXPECT(NEXT(clients, REJECTED).status == 8);
    rdma_destroy_id(client);
}

static void waking(void)
{
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct rdma_cm_id *ids[3];
    struct rdma_cm_event *none;
    struct epoll_event event = {EPOLLIN | EPOLLET};
    int epoll = epoll_create1(0);
    fcntl(channel->fd, F_SETFL, O_NONBLOCK);
    NEED(!epoll_ctl(epoll, EPOLL_CTL_ADD, channel->fd, &event));
    FAILS(rdma_get_cm_event(channel, &none), EAGAIN);
    for (int i = 0; i < 3; i++) {
        NEED(!rdma_resolve_addr(ids[i] = new_id(channel), NULL, at(HERE, 1), 1000));
        EXPECT(epoll_wait(epoll, &event, 1, 0) == 1 && epoll_wait(epoll, &event, 1, 0) == 0);
    }
    EXPECT(NEXT(channel, ADDR_RESOLVED).id == ids[0] && !is_quiet(channel) && epoll_wait(epoll, &event, 1, 0) == 0);
    for (int i = 0; i < 3; i++) rdma_destroy_id(ids[i]);
    EXPECT(is_quiet(channel));
    rdma_destroy_event_channel(channel);
}

/* This runs in the process that is killed. It listens too, and says where in its private data. */
static int be_victim(int port)
{
    int own = port_of(listen_at(HERE, 0));
    struct rdma_cm_id *id = resolve(NULL, HERE, port);
    NEED(!rdma_connect(id, &(struct rdma_conn_param){&own, sizeof own}));
    NEXT(clients, CONNECT_RESPONSE);
    rdma_establish(id);
    return pause();
}

static void killing(char *program)
{
    extern char **environ;
    struct rdma_cm_id *listener = listen_at(HERE, 0), *heir = new_id(servers);
    char text[16];
    pid_t victim;
    int port;
    sprintf(text, "%d", port_of(listener));
    NEED(!posix_spawn(&victim, program, NULL, NULL, (char *[]){program, "victim", text, NULL}, environ));
    struct rdma_cm_id *server = NEXT(servers, CONNECT_REQUEST).id;
    memcpy(&port, private_data, sizeof port);
    NEED(!rdma_accept(server, &(struct rdma_conn_param){}));
    NEXT(servers, ESTABLISHED);
    EXPECT(is_listed(port));
    kill(victim, SIGKILL);
    NEXT(servers, DISCONNECTED);
    EXPECT(!is_listed(port) && !rdma_bind_addr(heir, at(HERE, port)));
    waitpid(victim, NULL, 0);
    rdma_destroy_id(heir), rdma_destroy_id(server), rdma_destroy_id(listener);
}

static void timing_out(void)
{
    struct rdma_cm_id *id = new_id(clients);
    NEED(!rdma_resolve_addr(id, NULL, at("fd00::77", 1), 10));
    EXPECT(NEXT(clients, ADDR_ERROR).status == -ETIMEDOUT);
    rdma_destroy_id(id);
    NEED(!rdma_resolve_addr(id = new_id(clients), at("127.0.0.3", 0), at(HERE, 1), 10));
    NEXT(clients, ADDR_RESOLVED);
    NEED(!rdma_resolve_route(id, 10));
    EXPECT(NEXT(clients, ROUTE_ERROR).status == -ETIMEDOUT);
    rdma_destroy_id(id);
}

int main(int argc, char **argv)
{
    alarm(120);
    NEED((clients = rdma_create_event_channel()) && (servers = rdma_create_event_channel()));
    if (argc == 3) return be_victim(atoi(argv[2]));
    binding();
    resolving();
    exchanging(HERE, NULL, HERE, IBV_MTU_4096);
    exchanging("::", NULL, HERE, IBV_MTU_4096);
    establishing_by_hand();
    refusing();
    waking();
    killing(argv[0]);
    if (argc == 1) return failures;
    exchanging("0.0.0.0", HERE, "127.0.0.2", IBV_MTU_1024);
    exchanging("fd00::1", NULL, "fd00::1", IBV_MTU_4096);
    timing_out();
    return failures;
}
