#include <jni.h>

#include "calc.h"

JNIEXPORT jint JNICALL Java_demo_Calc_add(JNIEnv* env, jclass type, jint a, jint b) {
  (void)env;
  (void)type;
  return add(a, b);
}
