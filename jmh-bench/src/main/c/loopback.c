#include "loopback.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REMOTE_ACCESS (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)
#define READS 16
#define REQUIRE(success) do { if (!(success)) { perror(#success); exit(1); } } while (0)

static void connect_to_self(struct loopback *self, int gid_index)
{
	struct ibv_port_attr port;
	REQUIRE(!ibv_query_port(self->context, 1, &port));
	struct ibv_qp_attr to = {
		.qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = REMOTE_ACCESS,
		.path_mtu = port.active_mtu, .dest_qp_num = self->pair->qp_num, .min_rnr_timer = 12, .timeout = 14,
		.retry_cnt = 6, .rnr_retry = 7, .max_rd_atomic = READS, .max_dest_rd_atomic = READS,
		.ah_attr = {.dlid = port.lid, .port_num = 1},
	};
	if (gid_index >= 0) {
		to.ah_attr.is_global = 1;
		to.ah_attr.grh = (struct ibv_global_route){.sgid_index = gid_index, .hop_limit = 255};
		REQUIRE(!ibv_query_gid(self->context, 1, gid_index, &to.ah_attr.grh.dgid));
	}
	REQUIRE(!ibv_modify_qp(self->pair, &to, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
	to.qp_state = IBV_QPS_RTR;
	REQUIRE(!ibv_modify_qp(self->pair, &to, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
			       IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
	to.qp_state = IBV_QPS_RTS;
	REQUIRE(!ibv_modify_qp(self->pair, &to, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
			       IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
}

struct loopback *open_loopback(const char *device_name, int gid_index)
{
	struct loopback *self = memset(aligned_alloc(4096, sizeof *self), 0, sizeof *self);
	struct ibv_device **devices = ibv_get_device_list(NULL);
	REQUIRE(devices);
	for (struct ibv_device **device = devices; *device; device++)
		if (!strcmp(ibv_get_device_name(*device), device_name))
			self->context = ibv_open_device(*device);
	ibv_free_device_list(devices);
	REQUIRE(self->context);
	REQUIRE(self->domain = ibv_alloc_pd(self->context));
	REQUIRE(self->queue = ibv_create_cq(self->context, DEPTH, NULL, NULL, 0));
	REQUIRE(self->region = ibv_reg_mr(self->domain, self->memory, sizeof self->memory,
					  IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS));
	struct ibv_qp_init_attr wanted = {.send_cq = self->queue, .recv_cq = self->queue, .qp_type = IBV_QPT_RC,
					  .cap = {.max_send_wr = DEPTH, .max_send_sge = 1, .max_recv_wr = 1, .max_recv_sge = 1}};
	REQUIRE(self->pair = ibv_create_qp(self->domain, &wanted));
	connect_to_self(self, gid_index);

	for (int i = 0; i < LIST; i++) {
		self->data[i] = (struct ibv_sge){(uintptr_t)self->memory, MESSAGE_BYTES, self->region->lkey};
		self->writes[i] = (struct ibv_send_wr){
			.sg_list = &self->data[i], .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE,
			.next = i + 1 < LIST ? &self->writes[i + 1] : NULL,
			.wr.rdma = {(uintptr_t)self->memory + TARGET_OFFSET, self->region->rkey},
		};
	}
	return self;
}

void close_loopback(struct loopback *self)
{
	ibv_destroy_qp(self->pair);
	ibv_dereg_mr(self->region);
	ibv_destroy_cq(self->queue);
	ibv_dealloc_pd(self->domain);
	ibv_close_device(self->context);
	free(self);
}
