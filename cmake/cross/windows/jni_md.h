/* What jni.h asks of a platform, for Windows. A JDK for Linux has only its own. */
#pragma once

#include <stdint.h> /* NOLINT(modernize-deprecated-headers): this header is C too */

#define JNIEXPORT __declspec(dllexport)
#define JNIIMPORT __declspec(dllimport)
#define JNICALL __stdcall

/* NOLINTBEGIN(modernize-use-using) */
typedef int32_t jint;
typedef int64_t jlong;
typedef int8_t jbyte;
/* NOLINTEND(modernize-use-using) */
