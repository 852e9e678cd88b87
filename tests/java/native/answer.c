#include <jni.h>

int dependency_value(void);

JNIEXPORT jint JNICALL Java_user_Natives_value(JNIEnv* env, jclass type) {
  (void)env;
  (void)type;
  return dependency_value();
}

/* Counts its calls, which tells one loaded copy of this library from another. */
JNIEXPORT jint JNICALL Java_user_Natives_count(JNIEnv* env, jclass type) {
  (void)env;
  (void)type;
  static int calls = 0;
  return ++calls;
}
