int base_answer(void);

int binding_answer(void) { return base_answer() + 2; }
