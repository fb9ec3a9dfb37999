/* The least that C can do: post writes, and after every GROUP of them wait for the last. Prints Mpps. */
#include "loopback.h"
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static int post_and_poll(struct loopback *self, long groups, int group)
{
	struct ibv_send_wr *write = &self->writes[LIST - 1], *rejected;
	while (groups-- > 0) {
		for (int left = group; left > 0; left--) {
			write->send_flags = left == 1 ? IBV_SEND_SIGNALED : 0;
			if (ibv_post_send(self->pair, write, &rejected))
				return 1;
		}
		int count;
		while (!(count = ibv_poll_cq(self->queue, LIST, self->done)))
			;
		if (count < 0 || self->done[0].status != IBV_WC_SUCCESS)
			return 1;
	}
	return 0;
}

int main(int count, char **words)
{
	if (count != 4)
		return fputs("usage: c-loop DEVICE GID_INDEX GROUP\n", stderr), 2;
	struct loopback *self = open_loopback(words[1], atoi(words[2]));
	int group = atoi(words[3]);
	long groups = 0;
	double start = seconds(), elapsed;
	for (; (elapsed = seconds() - start) < 0.5; groups += 100)
		if (post_and_poll(self, 100, group))
			return fputs("c-loop: a write failed\n", stderr), 1;
	printf("%f\n", groups * group / elapsed / 1e6);
	close_loopback(self);
	return 0;
}
