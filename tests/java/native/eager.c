/* As Netty's libraries do, initializes its wrapper's class, and only then binds that class's
 * method. */
#include <jni.h>
#include <string.h>

int dependency_value(void);

static jint loads = 0;

/* The dependency's value, with the count of JNI_OnLoad's runs in the tens. */
static jint value(JNIEnv* env, jclass type) {
  (void)env;
  (void)type;
  return 10 * loads + dependency_value();
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void* reserved) {
  (void)reserved;
  ++loads;
  JNIEnv* env = NULL;
  if ((*vm)->GetEnv(vm, (void**)&env, JNI_VERSION_1_8) != JNI_OK) {
    return JNI_ERR;
  }
  jclass wrapper = (*env)->FindClass(env, "user/Eager");
  if (wrapper == NULL) {
    return JNI_ERR;
  }
  JNINativeMethod method = {"value", "()I", NULL};
  jint (*function)(JNIEnv*, jclass) = value;
  memcpy(&method.fnPtr, &function, sizeof function); /* NOLINT: ISO C has no such cast */
  return (*env)->RegisterNatives(env, wrapper, &method, 1) == JNI_OK ? JNI_VERSION_1_8 : JNI_ERR;
}
