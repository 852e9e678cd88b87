// What the host and its plug-ins agree on.
#pragma once

/// Each plug-in exports this. `words_file` is the data file that they share.
extern "C" void run(const char* words_file);
