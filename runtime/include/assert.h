/* No guard: each inclusion follows the current NDEBUG. */
#undef assert

#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assertion_failed(__FILE__ ":" __ASSERT_LINE(__LINE__), #__VA_ARGS__))
#endif

#define __ASSERT_TEXT(line) #line
#define __ASSERT_LINE(line) __ASSERT_TEXT(line)
#define static_assert _Static_assert

_Noreturn void __assertion_failed(const char *, const char *);
