/* The least that C can do with ibv_post_send: single posts with perftest's window and signaling. Prints Mpps. */
#include "loopback.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SIGNAL_EVERY 100

static double seconds(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static int post_and_poll(struct loopback *self, long total)
{
	struct ibv_send_wr *request = &self->writes[LIST - 1], *rejected;
	int until_signal = SIGNAL_EVERY;
	for (long posted = 0, completed = 0; completed < total;) {
		for (; posted < total && posted - completed < DEPTH; posted++) {
			request->send_flags = --until_signal ? 0 : (until_signal = SIGNAL_EVERY, IBV_SEND_SIGNALED);
			if (ibv_post_send(self->pair, request, &rejected))
				return 1;
		}
		int count = ibv_poll_cq(self->queue, LIST, self->done);
		if (count < 0 || (count && self->done[count - 1].status != IBV_WC_SUCCESS))
			return 1;
		completed += count * SIGNAL_EVERY;
	}
	return 0;
}

int main(int count, char **words)
{
	if (count != 5)
		return fputs("usage: c-loop DEVICE GID_INDEX write|read MESSAGES\n", stderr), 2;
	struct loopback *self = open_loopback(words[1], atoi(words[2]));
	self->writes[LIST - 1].opcode = strcmp(words[3], "read") ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ;
	long total = atol(words[4]) / SIGNAL_EVERY * SIGNAL_EVERY;
	double start = seconds();
	if (post_and_poll(self, total))
		return fputs("c-loop: a request failed\n", stderr), 1;
	printf("%f\n", total / (seconds() - start) / 1e6);
	close_loopback(self);
	return 0;
}
