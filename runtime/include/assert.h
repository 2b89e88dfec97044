/* No guard: each inclusion follows the current NDEBUG. */
#undef assert

#ifdef NDEBUG
#define assert(...) ((void)0)
#elif defined __ISACC_LINUX__
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assertion_failed(__FILE__ ":" __ASSERT_LINE(__LINE__), #__VA_ARGS__))
#endif

#define __ASSERT_TEXT(line) #line
#define __ASSERT_LINE(line) __ASSERT_TEXT(line)
#define static_assert _Static_assert

_Noreturn void __assert_fail(const char *, const char *, unsigned, const char *);
_Noreturn void __assertion_failed(const char *, const char *);
