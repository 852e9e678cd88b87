#include <jni.h>

JNIEXPORT jint JNICALL Java_user_Natives_extra(JNIEnv* env, jclass type) {
  (void)env;
  (void)type;
  return 7;
}
