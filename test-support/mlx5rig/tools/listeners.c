/* Prints a line for each rdma_cm listener of a live process on MLX5RIG_TREE. Usage: mlx5rig-listeners */
#include "../cm.h"
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct cm_table *cm;

static void print(const struct cm_id *id)
{
    char text[INET6_ADDRSTRLEN];
    const union address *a = &id->source;
    bool v4 = a->any.sa_family == AF_INET;
    inet_ntop(a->any.sa_family, v4 ? (const void *)&a->v4.sin_addr : &a->v6.sin6_addr, text, sizeof text);
    printf(v4 ? "LISTEN %s:%u pid %d\n" : "LISTEN [%s]:%u pid %d\n", text, be16toh(a->v4.sin_port), cm->channels[id->channel].pid);
}

int main(void)
{
    char path[4096];
    struct stat s;
    if (!getenv("MLX5RIG_TREE")) return fputs("mlx5rig-listeners: MLX5RIG_TREE is not set\n", stderr), 2;
    snprintf(path, sizeof path, "%s/%s-%zu", getenv("MLX5RIG_TREE"), CM_TABLE_NAME, sizeof *cm);
    int fd = open(path, O_RDONLY);
    if (fd < 0 ? errno == ENOENT : !fstat(fd, &s) && !s.st_size) return 0; /* Nothing has used rdma_cm yet. */
    if (fd < 0 || (cm = mmap(NULL, sizeof *cm, PROT_READ, MAP_SHARED, fd, 0)) == MAP_FAILED) return perror(path), 1;
    EACH_ID(id) {
        struct flock byte = {F_WRLCK, SEEK_SET, id->channel, 1};
        if (id->stage == LISTENING && !fcntl(fd, F_GETLK, &byte) && byte.l_type != F_UNLCK) print(id);
    }
    return 0;
}
