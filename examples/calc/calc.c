#include "calc.h"

#include "calc_base.h"

int add(int first, int second) {
  const int numbers[] = {first, second};
  return sum_of(numbers, 2);
}
