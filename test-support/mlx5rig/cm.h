/* What the rdma_cm files share: the ids, channels and events of every process on a tree. */
#pragma once
#include "rig.h"
#include <netinet/in.h>
#include <rdma/rdma_user_cm.h>

enum { MAX_CHANNELS = 4096, MAX_IDS = 16384, MAX_EVENTS = 4 * MAX_IDS, NO_PORT = -1, UDP_QUEUE_KEY = 0x01234567 };

/* These are the numbers of enum rdma_cm_event_type, whose header clashes with the kernel's. */
enum cm_event_type {
    EVENT_ADDR_RESOLVED, EVENT_ADDR_ERROR, EVENT_ROUTE_RESOLVED, EVENT_ROUTE_ERROR, EVENT_CONNECT_REQUEST,
    EVENT_CONNECT_RESPONSE, EVENT_UNREACHABLE = 7, EVENT_REJECTED, EVENT_ESTABLISHED, EVENT_DISCONNECTED,
    EVENT_DEVICE_REMOVAL, EVENT_MULTICAST_JOIN,
    EVENT_TIMEWAIT_EXIT = 15,
};

/* As in the kernel, an id has one state for the program's calls, and another for the InfiniBand CM's messages. */
enum stage { UNUSED, IDLE, BOUND, LISTENING, ADDR_QUERY, ADDR_RESOLVED, ROUTE_QUERY, ROUTE_RESOLVED, CONNECT, DISCONNECT };
enum talk { NOT_BEGUN, REQ_SENT, REQ_RECEIVED, REP_SENT, REP_RECEIVED, ESTABLISHED, DREQ_SENT, DREQ_RECEIVED, TIMEWAIT, ENDED };

union address { struct sockaddr any; struct sockaddr_in v4; struct sockaddr_in6 v6; };

struct path {
    bool known;
    uint8_t mtu, rate, traffic_class, hop_limit, life_time;
    uint32_t flow_label;
};

struct cm_id {
    enum stage stage;
    enum talk talk;
    uint64_t serial, user_handle, due_at;
    uint32_t channel, events_read, backlog, tries;
    int port, far_port; /* places in the table of ports */
    union address source, destination;
    bool datagram, holds_port, reuses_address, one_family, one_family_set, ack_timeout_set;
    uint8_t type_of_service, ack_timeout;
    struct path path;
    struct { uint32_t index; uint64_t serial; } peer;
    struct rdma_ucm_conn_param offer; /* what it sent, or will send again */
    struct rdma_ucm_ece ece;
    uint32_t psn, far_psn, far_qp;
    uint8_t reads_in, reads_out, retries, rnr_retries;
};

/* An open rdma_cm file. Its process holds a record lock on the byte of the table's file that has its index. */
struct cm_channel {
    pid_t pid; /* 0 if it is unused */
    uint64_t host;
    bool changed, grew; /* its queue of events, since the descriptor last showed that */
};

struct cm_event {
    uint64_t serial; /* 0 if it is unused */
    uint32_t id;     /* for a connection request, the listener */
    struct rdma_ucm_event_resp body;
};

struct cm_table {
    struct shared_head head;
    uint32_t news; /* a futex, which changes when a process may have events to announce */
    uint32_t channel_count, id_count, event_count; /* the places beyond these were never used */
    uint64_t serial;
    struct cm_channel channels[MAX_CHANNELS];
    struct cm_id ids[MAX_IDS];
    struct cm_event events[MAX_EVENTS];
};

#define CM_TABLE_NAME "cm"
#define EACH_ID(id) for (struct cm_id *id = cm->ids; id < cm->ids + cm->id_count; id++) if (id->stage != UNUSED)
#define EACH_EVENT(e) for (struct cm_event *e = cm->events; e < cm->events + cm->event_count; e++) if (e->serial)

/* cm_table.c */
extern struct cm_table *cm;
void cm_table_open(void);
int cm_channel_add(void);
void cm_channel_remove(uint32_t channel);
bool cm_channel_is_held(uint32_t channel);
struct cm_id *cm_id_add(uint32_t channel);
void cm_id_remove(struct cm_id *id);
void cm_id_move(struct cm_id *id, uint32_t channel);
struct rdma_ucm_event_resp *cm_post(struct cm_id *id, enum cm_event_type type, int status);
struct cm_event *cm_first_event(uint32_t channel);
int cm_take_event(uint32_t channel, struct rdma_ucm_event_resp *out);

/* cm_file.c */
int cm_channel_of(int fd);

/* cm_commands.c */
int cm_command_run(uint32_t channel, const struct rdma_ucm_cmd_hdr *head, const void *body);

/* cm_address.c */
bool cm_is_wildcard(const union address *a);
bool cm_same_address(const union address *a, const union address *b);
void cm_address_gid(const union address *a, uint8_t gid[16]);
int cm_bind(struct cm_id *id, const union address *a);
int cm_listen(struct cm_id *id, uint32_t backlog);
int cm_resolve_address(struct cm_id *id, const union address *source, const union address *destination, uint32_t timeout_ms);
int cm_resolve_route(struct cm_id *id, uint32_t timeout_ms);
void cm_resolving_timed_out(struct cm_id *id);

/* cm_connect.c */
int cm_connect(struct cm_id *id, const struct rdma_ucm_connect *in);
int cm_accept(struct cm_id *id, const struct rdma_ucm_accept *in);
int cm_reject(struct cm_id *id, const struct rdma_ucm_reject *in);
int cm_notify(struct cm_id *id, uint32_t event);
int cm_disconnect(struct cm_id *id);
void cm_hang_up(struct cm_id *id);
void cm_remove_device(struct cm_id *id);
void cm_message_timed_out(struct cm_id *id);
uint8_t cm_ack_timeout(const struct cm_id *id);

/* cm_datagram.c */
void cm_answer_lookup(struct cm_id *asker, uint32_t qp_number);
int cm_join(struct cm_id *id, const struct rdma_ucm_join_mcast *in);

/* cm_query.c */
struct ib_uverbs_ah_attr cm_route(const struct cm_id *id);
int cm_query(const struct cm_id *id, const struct rdma_ucm_query *in, size_t room);
int cm_qp_attributes(const struct cm_id *id, uint32_t state, struct ib_uverbs_qp_attr *out);

static inline uint32_t cm_index(const struct cm_id *id) { return id - cm->ids; }
static inline uint64_t cm_host(const struct cm_id *id) { return cm->channels[id->channel].host; }
static inline void cm_wait_ms(struct cm_id *id, uint64_t ms) { id->due_at = now_ns() + ms * 1000000; }

/* The GUIDs of one host's devices differ only in their last byte. */
static inline uint64_t host_of(const struct device *d) { return d->guid >> 8; }
