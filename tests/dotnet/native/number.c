/* Built several times with different numbers, so that a test can tell which copy ran. */
int number(void) { return NUMBER; }
