/* Waiting for a shared lock whose holder may have been stopped by a signal. The lock cannot be taken from such a holder,
 * which would go on from the middle of its change when it is continued. But ptrace can run one thread of a stopped process,
 * so the holder's thread is run until it unlocks, and is then stopped again. */
#include "rig.h"
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { PATIENCE_NS = 2000000, STACK_BYTES = 32768, SYSCALL_STOP = SIGTRAP | 0x80 };
struct holder { int *word; pid_t thread; };

static bool is_stopped(pid_t thread)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/stat", thread);
    int fd = syscall(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    long length = syscall(SYS_read, fd, text, sizeof text);
    syscall(SYS_close, fd);
    const char *name_end = length > 2 ? memrchr(text, ')', length - 2) : NULL;
    return name_end && name_end[2] == 'T';
}

/* A robust mutex's word is its holder's thread id. With FUTEX_WAITERS in it, unlocking makes a system call. */
static bool still_holds(const struct holder *h)
{
    int word = __atomic_load_n(h->word, __ATOMIC_SEQ_CST);
    while ((word & FUTEX_TID_MASK) == h->thread)
        if (__atomic_compare_exchange_n(h->word, &word, word | FUTEX_WAITERS, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) return true;
    return false;
}

/* Runs the thread from one system call to the next, so it gets no further than its unlock. On detaching, the kernel
 * stops it again unless its process has been continued meanwhile. Seizing fails if another waiter came first. */
static int run_until_unlocked(void *holder)
{
    const struct holder *h = holder;
    int status;
    if (syscall(SYS_ptrace, PTRACE_SEIZE, h->thread, 0L, (long)PTRACE_O_TRACESYSGOOD)) return 0;
    syscall(SYS_ptrace, PTRACE_INTERRUPT, h->thread, 0L, 0L);
    while (syscall(SYS_wait4, h->thread, &status, __WALL, NULL) > 0 && WIFSTOPPED(status)) {
        long signal = status >> 16 || WSTOPSIG(status) == SYSCALL_STOP ? 0 : WSTOPSIG(status);
        bool holds = still_holds(h);
        syscall(SYS_ptrace, holds ? PTRACE_SYSCALL : PTRACE_DETACH, h->thread, 0L, signal);
        if (!holds) break;
    }
    return 0;
}

/* The tracer is a process of its own, so that the program gets no SIGCHLD, and its waitpid sees none of the stops. */
static void help(struct holder *h)
{
    char stack[STACK_BYTES] __attribute__((aligned(16)));
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t tracer = clone(run_until_unlocked, stack + sizeof stack, CLONE_VM | CLONE_VFORK | CLONE_FILES, h);
    if (tracer > 0) syscall(SYS_wait4, tracer, NULL, __WALL, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Returns as pthread_mutex_lock does. The timeout also covers a waiter that was woken, and stopped before it locked. */
int stopped_await_lock(pthread_mutex_t *lock)
{
    for (int before = errno;;) {
        uint64_t until = now_ns() + PATIENCE_NS;
        int result = pthread_mutex_clocklock(lock, CLOCK_MONOTONIC, &(struct timespec){until / 1000000000, until % 1000000000});
        if (result != ETIMEDOUT) return errno = before, result;
        struct holder h = {&lock->__data.__lock, __atomic_load_n(&lock->__data.__lock, __ATOMIC_RELAXED) & FUTEX_TID_MASK};
        if (h.thread && is_stopped(h.thread)) help(&h);
    }
}
