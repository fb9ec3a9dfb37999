/* The rdma_cm device file: its open, write, fstat and close. Underneath it is an eventfd, which is readable while
 * events wait. A thread raises it for events that other processes queue. */
#include "cm.h"
#include <limits.h>
#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { MAX_FD = 1 << 16, COMMAND_BYTES = 1024, TICK_NS = 100000000 };
static uint16_t channel_at[MAX_FD]; /* These two hold one more than the number, so that 0 is none. */
static int descriptor_of[MAX_CHANNELS];
static struct { int cancel_state; uint64_t serial; } on_entry;

int cm_channel_of(int fd) { return fd >= 0 && fd < MAX_FD ? channel_at[fd] - 1 : -1; }

static void notice_resets(void)
{
    static uint64_t seen[MAX_DEVICES];
    for (int i = 0; i < host.count; i++) {
        uint64_t reset = uverbs_last_reset(&host.devices[i]);
        if (reset && reset != seen[i])
            EACH_ID(id) if (descriptor_of[id->channel] && id->port == (int)port_of_device[i]) cm_remove_device(id);
        seen[i] = reset;
    }
}

/* Takes the lock, and first does what the kernel would have done meanwhile for dead processes and for timers. */
static void enter(void)
{
    int before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    shared_lock(&cm->head);
    on_entry.cancel_state = before;
    on_entry.serial = cm->serial;
    for (uint32_t c = 0; c < cm->channel_count; c++)
        if (cm->channels[c].pid && !descriptor_of[c] && !cm_channel_is_held(c)) cm_channel_remove(c);
    notice_resets();
    uint64_t now = now_ns();
    EACH_ID(id) {
        if (!id->due_at || id->due_at > now) continue;
        id->due_at = 0;
        if (id->talk == NOT_BEGUN) cm_resolving_timed_out(id);
        else cm_message_timed_out(id);
    }
}

/* Only a new event makes an edge, so a program that leaves events unread is not woken again. */
static void show_events(uint32_t c)
{
    eventfd_t count;
    int fd = descriptor_of[c] - 1;
    if (!cm_first_event(c)) preadv2(fd, &(struct iovec){&count, sizeof count}, 1, -1, RWF_NOWAIT);
    else if (cm->channels[c].grew) eventfd_write(fd, 1);
    cm->channels[c].changed = cm->channels[c].grew = false;
}

static void leave(void)
{
    bool news = false;
    int before = on_entry.cancel_state;
    for (uint32_t c = 0; c < cm->channel_count; c++) {
        if (!cm->channels[c].pid || !cm->channels[c].changed) continue;
        if (descriptor_of[c]) show_events(c);
        else news = cm->serial != on_entry.serial;
    }
    cm->news += news;
    shared_unlock(&cm->head);
    if (news) syscall(SYS_futex, &cm->news, FUTEX_WAKE, INT_MAX);
    pthread_setcancelstate(before, NULL);
}

static void *run(void *unused)
{
    pthread_setname_np(pthread_self(), "mlx5rig-cm");
    for (;;) {
        enter();
        uint32_t seen = cm->news;
        leave();
        syscall(SYS_futex, &cm->news, FUTEX_WAIT, seen, &(struct timespec){0, TICK_NS});
    }
    return unused;
}

static void start(void)
{
    table_open();
    cm_table_open();
    thread_start(run);
}

int cm_open(int flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    int fd = eventfd(0, flags & (EFD_CLOEXEC | EFD_NONBLOCK));
    if (fd < 0) return -1;
    enter();
    int channel = fd < MAX_FD ? cm_channel_add() : -1;
    if (channel >= 0) channel_at[fd] = channel + 1, descriptor_of[channel] = fd + 1;
    leave();
    return channel >= 0 ? fd : (close(fd), errno = ENFILE, -1);
}

void cm_close(int fd)
{
    if (cm_channel_of(fd) < 0 || getpid() != self) return;
    enter();
    int channel = cm_channel_of(fd);
    if (channel >= 0) cm_channel_remove(channel), channel_at[fd] = descriptor_of[channel] = 0;
    leave();
}

/* The wait is a read of the eventfd, which treats O_NONBLOCK, signals and cancellation as the real file does. */
static int get_event(int fd, struct rdma_ucm_event_resp *out)
{
    for (eventfd_t count = 0;;) {
        enter();
        int channel = cm_channel_of(fd), error = channel < 0 ? EBADF : cm_take_event(channel, out);
        if (!error && count) cm->channels[channel].grew = true; /* the read lowered it, and more may wait */
        leave();
        if (error != EAGAIN) return error;
        if (read(fd, &count, sizeof count) < 0) return errno;
    }
}

static int command(int fd, const struct rdma_ucm_cmd_hdr *head, size_t size)
{
    uint64_t body[COMMAND_BYTES / 8] = {};
    if (size < sizeof *head || head->in > size - sizeof *head || head->in > sizeof body) return EINVAL;
    memcpy(body, head + 1, head->in);
    if (head->cmd == RDMA_USER_CM_CMD_GET_EVENT)
        return head->out < sizeof(struct rdma_ucm_event_resp) ? ENOSPC : get_event(fd, (void *)body[0]);
    enter();
    int channel = cm_channel_of(fd), error = channel < 0 ? EBADF : cm_command_run(channel, head, body);
    leave();
    return error;
}

EXPORT ssize_t write(int fd, const void *bytes, size_t size)
{
    if (cm_channel_of(fd) < 0) return NEXT(write)(fd, bytes, size);
    int before = errno, error = command(fd, bytes, size);
    errno = error ?: before;
    return error ? -1 : (ssize_t)size;
}

/* librdmacm insists on a character device. */
EXPORT int fstat(int fd, struct stat *s) { return cm_channel_of(fd) < 0 ? NEXT(fstat)(fd, s) : stat("/dev/null", s); }
