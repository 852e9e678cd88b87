/* Reads a variable as it starts, as libraries that look for their data do. */
#include <jni.h>
#include <stdlib.h>

static const char* seen = NULL;

__attribute__((constructor)) static void start(void) {
  seen = getenv("ANSWER_DATA"); /* NOLINT(concurrency-mt-unsafe) */
}

JNIEXPORT jstring JNICALL Java_user_Natives_variable(JNIEnv* env, jclass type) {
  (void)type;
  return seen == NULL ? NULL : (*env)->NewStringUTF(env, seen);
}
