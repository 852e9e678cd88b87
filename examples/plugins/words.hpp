// The library that both plug-ins depend on.
#pragma once

#include <string>
#include <vector>

std::vector<std::string> read_words(const char* file);

/// How often read_words was called. Both plug-ins see one count, since they share one copy.
int reads_so_far();
