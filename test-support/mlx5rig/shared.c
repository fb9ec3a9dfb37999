/* Files in the tree that all its processes map, each under a lock that survives its holder's death. */
#include "rig.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>

/* The size is in the name, so builds with different layouts stay apart. The descriptor is left open. */
void *shared_map(const char *name, size_t size, int *fd)
{
    char path[4096];
    struct shared_head *head;
    snprintf(path, sizeof path, "%s/%s-%zu", settings.tree, name, size);
    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*fd < 0 || flock(*fd, LOCK_EX) || ftruncate(*fd, size) ||
        (head = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0)) == MAP_FAILED) {
        perror(path);
        abort();
    }
    if (!head->ready) {
        pthread_mutexattr_t attr;
        pthread_mutexattr_init(&attr);
        pthread_mutexattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
        pthread_mutexattr_setrobust(&attr, PTHREAD_MUTEX_ROBUST);
        pthread_mutex_init(&head->lock, &attr);
        head->ready = 1;
    }
    flock(*fd, LOCK_UN);
    return head;
}
