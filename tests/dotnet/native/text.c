/* Functions on wchar_t strings, with each kind of ownership. */
#include <stdlib.h>
#include <wchar.h>

size_t text_length(const wchar_t* text) { return wcslen(text); }

/* The compiler's own spelling of the words, so that two wrong conversions cannot cancel out. */
const wchar_t* text_word(int index) {
  static const wchar_t* const words[] = {L"features", L"mod\u00e8le", L"\u6a21\u578b",
                                         L"\U0001F600"};
  return words[index];
}

int text_is_word(const wchar_t* text, int index) { return wcscmp(text, text_word(index)) == 0; }

const wchar_t* text_same(const wchar_t* text) { return text; }

wchar_t* text_copy(const wchar_t* text) {
  const size_t length = wcslen(text) + 1;
  wchar_t* copy = malloc(length * sizeof(wchar_t));
  return copy ? wmemcpy(copy, text, length) : NULL;
}

size_t text_total_length(const wchar_t* const* texts, int count) {
  size_t total = 0;
  for (int i = 0; i < count; ++i) {
    total += wcslen(texts[i]);
  }
  return total;
}

/* The length of the callback's answer, which becomes ours. */
size_t text_ask(wchar_t* (*callback)(const wchar_t*), int index) {
  wchar_t* answer = callback(text_word(index));
  const size_t length = wcslen(answer);
  free(answer);
  return length;
}
