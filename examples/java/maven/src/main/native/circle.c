#include <jni.h>

#include "geometry.h"

JNIEXPORT jdouble JNICALL Java_example_Circle_area(JNIEnv* env, jclass type, jdouble radius) {
  (void)env;
  (void)type;
  return circle_area(radius);
}
