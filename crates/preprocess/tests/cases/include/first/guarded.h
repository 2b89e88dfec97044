#if !defined(GUARDED)
#define GUARDED
guarded
#endif
