/* Runs a test's Java code inside JNI_OnLoad, as the static initializers of real wrappers do. */
#include <jni.h>

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void* reserved) {
  (void)reserved;
  JNIEnv* env = NULL;
  if ((*vm)->GetEnv(vm, (void**)&env, JNI_VERSION_1_8) != JNI_OK) {
    return JNI_ERR;
  }
  jclass natives = (*env)->FindClass(env, "user/Natives");
  jmethodID hook = natives ? (*env)->GetStaticMethodID(env, natives, "onLoad", "()V") : NULL;
  if (hook == NULL) {
    return JNI_ERR;
  }
  (*env)->CallStaticVoidMethod(env, natives, hook);
  return (*env)->ExceptionCheck(env) ? JNI_ERR : JNI_VERSION_1_8;
}
