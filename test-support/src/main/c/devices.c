/* Devices, ports and GID tables, as STANDIN_DEVICES describes them. */
#include "stand_in.h"
#include <arpa/inet.h>

#undef ibv_query_port

#define MAX_DEVICES 8
/* Where active_speed_ex lies; older headers lack the field. */
#define EXTENDED_SPEED_OFFSET 52

struct device_list {
	struct ibv_device *pointers[MAX_DEVICES + 1];
	struct device devices[MAX_DEVICES];
};

/* SLOT/TYPE/ADDRESS/IFINDEX */
static void parse_gid(struct device *device, const char *text)
{
	unsigned slot, ifindex;
	char type[4], address[64];
	if (sscanf(text, "%u/%3[^/]/%63[^/]/%u", &slot, type, address, &ifindex) != 4 || slot >= GID_SLOTS)
		abort();
	struct ibv_gid_entry *entry = &device->gids[slot];
	*entry = (struct ibv_gid_entry){.gid_index = slot, .port_num = 1, .ndev_ifindex = ifindex};
	entry->gid_type = !strcmp(type, "v2") ? IBV_GID_TYPE_ROCE_V2 : !strcmp(type, "v1") ? IBV_GID_TYPE_ROCE_V1 : IBV_GID_TYPE_IB;
	if (inet_pton(AF_INET, address, entry->gid.raw + 12) == 1)
		entry->gid.raw[10] = entry->gid.raw[11] = 0xff;
	else
		inet_pton(AF_INET6, address, entry->gid.raw);
}

static void parse_property(struct device *device, const char *key, const char *text)
{
	long number = strtol(text, NULL, 0);
	if (!strcmp(key, "name"))
		snprintf(device->verbs.name, sizeof device->verbs.name, "%s", text);
	else if (!strcmp(key, "sysfs"))
		snprintf(device->verbs.ibdev_path, sizeof device->verbs.ibdev_path, "%s", text);
	else if (!strcmp(key, "link") && !strcmp(text, "ethernet"))
		device->port.link_layer = IBV_LINK_LAYER_ETHERNET, device->port.lid = 0;
	else if (!strcmp(key, "state"))
		device->port.state = !strcmp(text, "down") ? IBV_PORT_DOWN : IBV_PORT_INIT;
	else if (!strcmp(key, "gid"))
		parse_gid(device, text);
	else if (!strcmp(key, "lid"))
		device->port.lid = number;
	else if (!strcmp(key, "mtu"))
		device->port.active_mtu = __builtin_ctz(number) - 7;
	else if (!strcmp(key, "width"))
		device->port.active_width = number;
	else if (!strcmp(key, "speed"))
		device->speed = number;
	else if (!strcmp(key, "total"))
		device->total_speed = number;
	else if (!strcmp(key, "grh"))
		device->port.flags = IBV_QPF_GRH_REQUIRED;
	else if (!strcmp(key, "max_message"))
		device->port.max_msg_sz = number;
	else if (!strcmp(key, "vendor"))
		device->vendor = number;
	else if (!strcmp(key, "part"))
		device->part = number;
	else if (!strcmp(key, "reads"))
		device->reads = number;
	else if (!strcmp(key, "dual_port"))
		device->dual_port = true;
	else if (!strcmp(key, "basic"))
		device->basic = true;
	else if (!strcmp(key, "unopenable"))
		device->unopenable = true;
	else
		abort();
}

static void parse_device(struct device *device, char *description)
{
	*device = (struct device){
		.verbs = {.node_type = IBV_NODE_CA, .transport_type = IBV_TRANSPORT_IB, .dev_name = "uverbs0"},
		.port = {.state = IBV_PORT_ACTIVE, .max_mtu = IBV_MTU_4096, .active_mtu = IBV_MTU_4096,
			 .gid_tbl_len = GID_SLOTS, .max_msg_sz = 1 << 30, .pkey_tbl_len = 1, .lid = 1,
			 .active_width = 2, .link_layer = IBV_LINK_LAYER_INFINIBAND},
		.speed = 64, .vendor = 0x5454, .part = 0x5454, .reads = 16,
	};
	for (char *property; (property = strsep(&description, ","));) {
		char *key = strsep(&property, "=");
		parse_property(device, key, property ? property : "");
	}
}

struct ibv_device **ibv_get_device_list(int *count)
{
	FAIL_WITH_NULL_IF_INJECTED(__func__);
	const char *configured = getenv("STANDIN_DEVICES");
	char *copy = strdup(configured ? configured : "name=standin0,gid=0/ib/fe80::1/0"), *rest = copy, *description;
	struct device_list *list = allocate(sizeof *list);
	int found = 0;
	for (; found < MAX_DEVICES && (description = strsep(&rest, ";")) && *description; found++) {
		parse_device(&list->devices[found], description);
		list->pointers[found] = &list->devices[found].verbs;
	}
	free(copy);
	if (count)
		*count = found;
	return list->pointers;
}

void ibv_free_device_list(struct ibv_device **list) { poison_and_free(list, sizeof(struct device_list)); }

const char *ibv_get_device_name(struct ibv_device *device) { return device->name; }

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attributes)
{
	FAIL_IF_INJECTED(__func__);
	struct device *device = &context_of(context)->device;
	if (port < 1 || port > 1 + device->dual_port)
		return EINVAL;
	device->port.active_speed = device->speed > 128 ? 128 : device->speed;
	memcpy(attributes, &device->port, offsetof(struct ibv_port_attr, port_cap_flags2));
	((struct ibv_port_attr *)attributes)->lid += port - 1;
	return 0;
}

static int query_port_extended(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attributes, size_t size)
{
	memset(attributes, 0, size);
	if (size >= EXTENDED_SPEED_OFFSET + sizeof(uint32_t))
		memcpy((char *)attributes + EXTENDED_SPEED_OFFSET, &context_of(context)->device.speed, sizeof(uint32_t));
	return ibv_query_port(context, port, (struct _compat_ibv_port_attr *)attributes);
}

/* This is newer than some headers. Its unit is 100 Mb/s. */
int ibv_query_port_speed(struct ibv_context *context, uint32_t port, uint64_t *speed)
{
	*speed = context_of(context)->device.total_speed;
	return *speed ? 0 : EOPNOTSUPP;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	FAIL_WITH_NULL_IF_INJECTED(__func__);
	if (((struct device *)device)->unopenable)
		return errno = EACCES, NULL;
	struct context *context = allocate(sizeof *context);
	context->device = *(struct device *)device;
	context->timing = timing_from_settings();
	context->verbs.query_port = query_port_extended;
	context->verbs.sz = sizeof context->verbs;
	if (setting("STANDIN_OLD_CONTEXT", 0)) {
		/* A table that ends just before query_port, with rubbish where that would be. */
		context->verbs.sz -= offsetof(struct verbs_context, advise_mr);
		memset(&context->verbs.query_port, 0xdd, sizeof(void *));
	}
	context->verbs.context = (struct ibv_context){
		.device = &context->device.verbs,
		.ops = {.post_send = post_send, .poll_cq = poll_cq, .post_recv = post_recv, .post_srq_recv = post_srq_recv,
			.req_notify_cq = req_notify_cq, .alloc_mw = alloc_mw, .dealloc_mw = dealloc_mw},
		.async_fd = eventfd(0, EFD_CLOEXEC),
		.num_comp_vectors = 4,
		.abi_compat = __VERBS_ABI_IS_EXTENDED,
	};
	record("open_device name=%s", device->name);
	return &context->verbs.context;
}

int ibv_close_device(struct ibv_context *context)
{
	record("close_device name=%s", context->device->name);
	close(context->async_fd);
	poison_and_free(context_of(context), sizeof(struct context));
	return 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attributes)
{
	FAIL_IF_INJECTED(__func__);
	struct device *device = &context_of(context)->device;
	*attributes = (struct ibv_device_attr){
		.fw_ver = "1.2.3", .node_guid = htobe64(0x0102030405060708), .max_mr_size = UINT64_MAX,
		.vendor_id = device->vendor, .vendor_part_id = device->part, .max_qp = 1 << 16, .max_qp_wr = 1 << 15,
		.max_sge = 30, .max_cq = 1 << 16, .max_cqe = 1 << 22, .max_qp_rd_atom = device->reads,
		.max_qp_init_rd_atom = device->reads, .phys_port_cnt = 1 + device->dual_port,
	};
	if (!device->basic) {
		attributes->atomic_cap = IBV_ATOMIC_HCA;
		attributes->device_cap_flags = IBV_DEVICE_MEM_WINDOW_TYPE_2B;
		attributes->max_srq = attributes->max_srq_wr = 1 << 15;
	}
	return 0;
}

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t slot, struct ibv_gid_entry *entry,
		      uint32_t flags, size_t size)
{
	FAIL_IF_INJECTED(__func__);
	if (port < 1 || port > 1u + context_of(context)->device.dual_port || slot >= GID_SLOTS || size < sizeof *entry)
		return EINVAL;
	*entry = context_of(context)->device.gids[slot];
	return entry->port_num ? 0 : ENODATA;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port, int slot, union ibv_gid *gid)
{
	if (slot < 0 || slot >= GID_SLOTS)
		return -1;
	*gid = context_of(context)->device.gids[slot].gid;
	return 0;
}

/* The real librdmacm asks for these where it is loaded beside this library, and gives up at ABI version 0. */
const char *ibv_get_sysfs_path(void) { return "/sys"; }

int ibv_read_sysfs_file(const char *directory, const char *file, char *text, size_t size)
{
	return snprintf(text, size, "0");
}
