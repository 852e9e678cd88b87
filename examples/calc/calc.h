/* The library that every example ships. It depends on a second one, calc_base. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

int add(int first, int second);

#ifdef __cplusplus
}
#endif
