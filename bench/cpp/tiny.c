// The library of the bundles that are about their data, or about the temp folder.
int answer(void) { return 42; }
