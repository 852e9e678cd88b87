/* Built twice under one SONAME, with different values. */
int dependency_value(void) { return VALUE; }
