#define self self + 1
#define ping(x) pong(x) ping
#define pong(x) ping(x) x
#define id(x) x
#define nothing
#define open id(
#define later(f) f nothing
self id(self) id(id(self)) ping(1)(2) id(id)(3)
open 4) later(id)(5) id(later(id)(6))
id
(7) id + id((a, b)) id()
#define scale(a) a * other
#define other(a) scale(a)
scale(2)(9)
#define minus -
-minus minus- id(+)id(+) id(a)id(b) id(1)id(.) id(/)id(*)
id(
#ifdef self
  yes
#else
  no
#endif
)
__COUNTER__ id(__COUNTER__) __LINE__ FROM_PRELUDE
