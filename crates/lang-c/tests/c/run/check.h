/* A failed check makes `main` return its line. */
#define CHECK(condition) do { if (!(condition)) return __LINE__; } while (0)
#define HAS_TYPE(expression, type) _Generic((expression), type: 1, default: 0)
#define BYTES (__CHAR_BIT__ == 8)
