/* What the files that model an Elastic Fabric Adapter share: the layout of its rings, and the calls between them. */
#pragma once
#include "../rig.h"

enum { EFA_INLINE_BYTES = 32, EFA_SEND_ELEMENTS = 2, EFA_RECEIVE_ELEMENTS = 3, EFA_RECEIVE_DEPTH = 32768, EFA_SUB_QUEUES = 2 };
enum { EFA_RDMA_BYTES = 1 << 30, EFA_NO_HANDLE = 0xffff, EFA_KEY_BITS = 0xffffff };

enum efa_operation { EFA_SEND, EFA_READ, EFA_WRITE };

/* A completion's status, which the provider also passes on as the vendor's error. */
enum efa_status {
    EFA_OK, EFA_FLUSHED, EFA_MALFORMED, EFA_UNSUPPORTED, EFA_BAD_HANDLE, EFA_BAD_LOCAL_KEY, EFA_TOO_LONG, EFA_BAD_REMOTE_KEY,
    EFA_NO_SUCH_QP = 9, EFA_NO_RECEIVE, EFA_RECEIVE_TOO_SHORT, EFA_PEER_FAILED, EFA_WENT_SILENT, EFA_UNKNOWN_TO_PEER,
    EFA_NEVER_ANSWERED, EFA_FEATURES_DIFFER = 18,
};

struct efa_range { uint32_t length, key; uint64_t address; };

struct efa_wqe {
    uint16_t id;
    uint8_t operation : 4, has_immediate : 1, is_inline : 1, extended : 1, is_header : 1;
    uint8_t phase : 1, : 1, first : 1, last : 1, signaled : 1, : 3;
    uint16_t number, count; /* of ranges, or of inline bytes */
    uint32_t immediate;
    uint16_t handle, unused;
    uint32_t queue_key, reserved[3];
    union {
        struct efa_range ranges[EFA_SEND_ELEMENTS];
        struct { struct efa_range remote, local; };
        uint8_t bytes[EFA_INLINE_BYTES];
    };
};

/* One range of a receive. */
struct efa_receive { uint64_t address; uint16_t id, length; uint32_t key : 24, : 6, first : 1, last : 1; };

enum { EFA_OF_SEND_QUEUE = 1, EFA_OF_RECEIVE_QUEUE };

/* A ring of 16-byte entries has only the first half. */
struct efa_cqe {
    uint16_t id;
    uint8_t status;
    uint8_t phase : 1, queue : 2, has_immediate : 1, operation : 3, unsolicited : 1;
    uint16_t number, length, handle, sender;
    uint32_t immediate;
    uint16_t length_high, unused[7];
};

_Static_assert(sizeof(struct efa_wqe) == 64 && sizeof(struct efa_receive) == 16 && sizeof(struct efa_cqe) == 32, "ring entries");

/* objects.c */
struct object *efa_find_qp(uint32_t port, uint32_t number);
const struct object *efa_find_handle(uint32_t pd, uint32_t port);

/* requests.c */
bool efa_prepare(struct object *o);
void efa_abandon(struct object *o);
void efa_flush(struct object *o);

/* deliver.c */
int efa_deliver(struct object *o, const struct efa_wqe *wqe);
void efa_flush_receives(struct object *o);

/* completions.c */
uint32_t efa_random(uint32_t below);
void efa_complete(const struct object *o, struct efa_cqe cqe);
void efa_publish(void);
static inline unsigned efa_sub_queue(const struct object *o, int queue) { return (o->qp.number + queue) % EFA_SUB_QUEUES; }
