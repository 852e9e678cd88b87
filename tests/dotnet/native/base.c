int base_answer(void) { return 40; }
