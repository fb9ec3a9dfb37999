/* Adds and removes rdma_cm's channels, ids and events. All processes on a tree share them, under one lock. */
#include "cm.h"
#include <fcntl.h>

struct cm_table *cm;
static int table_fd;

void cm_table_open(void) { cm = shared_map(CM_TABLE_NAME, sizeof *cm, &table_fd); }

static struct flock byte_of(uint32_t channel, short type) { return (struct flock){type, SEEK_SET, channel, 1}; }

int cm_channel_add(void)
{
    uint32_t channel = 0;
    while (channel < MAX_CHANNELS && cm->channels[channel].pid) channel++;
    struct flock byte = byte_of(channel, F_WRLCK);
    if (channel == MAX_CHANNELS || fcntl(table_fd, F_SETLK, &byte)) return -1;
    if (channel == cm->channel_count) cm->channel_count++;
    cm->channels[channel] = (struct cm_channel){self, host_of(host.devices)};
    return channel;
}

void cm_channel_remove(uint32_t channel)
{
    struct flock byte = byte_of(channel, F_UNLCK);
    EACH_ID(id) if (id->channel == channel) cm_id_remove(id);
    fcntl(table_fd, F_SETLK, &byte);
    cm->channels[channel].pid = 0;
}

/* Whether another process still has the channel. Linux drops the lock when that one exits, is killed or calls exec. */
bool cm_channel_is_held(uint32_t channel)
{
    struct flock byte = byte_of(channel, F_WRLCK);
    return fcntl(table_fd, F_GETLK, &byte) || byte.l_type != F_UNLCK;
}

struct cm_id *cm_id_add(uint32_t channel)
{
    struct cm_id *id = cm->ids;
    while (id < cm->ids + MAX_IDS && id->stage != UNUSED) id++;
    if (id == cm->ids + MAX_IDS) return NULL;
    if (cm_index(id) == cm->id_count) cm->id_count++;
    *id = (struct cm_id){.stage = IDLE, .serial = ++cm->serial, .channel = channel, .port = NO_PORT, .far_port = NO_PORT,
                         .psn = now_ns() * 0x9e3779b97f4a7c15 >> 40};
    return id;
}

/* Its unread events go with it, and so do the ids of the connection requests among them. */
void cm_id_remove(struct cm_id *id)
{
    cm_hang_up(id);
    id->stage = UNUSED;
    EACH_EVENT(e) {
        if (e->id != cm_index(id)) continue;
        e->serial = 0;
        if (e->body.event == EVENT_CONNECT_REQUEST && cm->ids[e->body.id].stage != UNUSED) cm_id_remove(&cm->ids[e->body.id]);
    }
    cm->channels[id->channel].changed = true;
}

void cm_id_move(struct cm_id *id, uint32_t channel)
{
    cm->channels[id->channel].changed = true;
    id->channel = channel;
    EACH_EVENT(e) {
        if (e->id != cm_index(id)) continue;
        if (e->body.event == EVENT_CONNECT_REQUEST) cm->ids[e->body.id].channel = channel;
        cm->channels[channel].changed = cm->channels[channel].grew = true;
    }
}

/* Queues an event, and returns it for the caller to fill in. As in the kernel, a request that the program has not yet
 * accepted gets none, so a server learns that its client left only when accepting fails. */
struct rdma_ucm_event_resp *cm_post(struct cm_id *id, enum cm_event_type type, int status)
{
    static struct rdma_ucm_event_resp discarded;
    struct cm_event *e = cm->events;
    if (!id->user_handle) return &discarded;
    while (e < cm->events + MAX_EVENTS && e->serial) e++;
    if (e == cm->events + MAX_EVENTS) return complain("%d rdma_cm events are unread", MAX_EVENTS), &discarded;
    if (e == cm->events + cm->event_count) cm->event_count++;
    *e = (struct cm_event){++cm->serial, cm_index(id), {id->user_handle, cm_index(id), type, status}};
    cm->channels[id->channel].changed = cm->channels[id->channel].grew = true;
    return &e->body;
}

struct cm_event *cm_first_event(uint32_t channel)
{
    struct cm_event *first = NULL;
    EACH_EVENT(e) if (cm->ids[e->id].channel == channel && (!first || e->serial < first->serial)) first = e;
    return first;
}

int cm_take_event(uint32_t channel, struct rdma_ucm_event_resp *out)
{
    struct cm_event *e = cm_first_event(channel);
    if (!e) return EAGAIN;
    *out = e->body;
    cm->ids[e->id].events_read++;
    if (e->body.event == EVENT_CONNECT_REQUEST) cm->ids[e->id].backlog++;
    e->serial = 0;
    cm->channels[channel].changed = true;
    return 0;
}
