/* Replaces LAPACK's error handler, as its wrappers do: LAPACK's own ends the process. */
#include <jni.h>
#include <stddef.h>

void dgetrf_(const int* rows, const int* columns, double* matrix, const int* stride, int* pivots,
             int* result);

static int bad_argument;

JNIEXPORT void xerbla_(const char* routine, const int* argument, size_t length) {
  (void)routine;
  (void)length;
  bad_argument = *argument;
}

/* Returns which argument LAPACK complained of. */
JNIEXPORT jint JNICALL Java_user_Natives_value(JNIEnv* env, jclass type) {
  (void)env;
  (void)type;
  const int one = 1;
  const int negative = -1;
  double matrix = 1;
  int pivot = 0;
  int result = 0;
  dgetrf_(&one, &negative, &matrix, &one, &pivot, &result);
  return bad_argument;
}
