/* A library with a dependency that knows nothing of Java. */
int dependency_value(void);

int twice_the_value(void) { return 2 * dependency_value(); }
