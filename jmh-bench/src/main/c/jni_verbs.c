/* JNI at its best, as DiSNI uses it: Java patches prebuilt requests in native memory, and passes only addresses. */
#include "loopback.h"
#include <jni.h>
#include <stddef.h>

#define NATIVE(type, name) JNIEXPORT type JNICALL Java_io_verbs4j_bench_micro_JniVerbs_##name

NATIVE(jobject, open)(JNIEnv *java, jclass type, jstring device, jint gid_index)
{
	const char *name = (*java)->GetStringUTFChars(java, device, NULL);
	struct loopback *self = open_loopback(name, gid_index);
	(*java)->ReleaseStringUTFChars(java, device, name);
	return (*java)->NewDirectByteBuffer(java, self, sizeof *self);
}

/* In the order that JniVerbs names them. */
NATIVE(jint, layout)(JNIEnv *java, jclass type, jint which)
{
	static const jint values[] = {
		offsetof(struct loopback, writes), sizeof(struct ibv_send_wr), offsetof(struct ibv_send_wr, send_flags),
		offsetof(struct loopback, done[0].status), IBV_SEND_SIGNALED,
	};
	return values[which];
}

NATIVE(jint, postSend)(JNIEnv *java, jclass type, jlong loopback, jint first)
{
	struct loopback *self = (struct loopback *)loopback;
	struct ibv_send_wr *rejected;
	return ibv_post_send(self->pair, &self->writes[first], &rejected);
}

NATIVE(jint, pollCq)(JNIEnv *java, jclass type, jlong loopback)
{
	struct loopback *self = (struct loopback *)loopback;
	return ibv_poll_cq(self->queue, LIST, self->done);
}

NATIVE(void, close)(JNIEnv *java, jclass type, jlong loopback) { close_loopback((struct loopback *)loopback); }
