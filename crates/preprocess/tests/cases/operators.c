#define text(...) #__VA_ARGS__
#define expanded(...) text(__VA_ARGS__)
#define glue(a, b, c) [a ## b ## c]
#define one 1
text(  a  +
b "c\n" '"' <: ) text() text(one) expanded(one, glue(, x, ))
glue(1, e, +) glue(, , ) glue(o, , ne) glue(one, , 2) glue(a b, c d, e f) glue(<, <, =) glue(L, , "x")
#define hashes # ## #
expanded(a hashes b)
#define log(format, ...) print(format, ## __VA_ARGS__)
#define named(format, rest...) print(format , ##rest)
#define only(...) f(0, ## __VA_ARGS__)
log(a) log(a,) log(a, one, 2) named(a) named(a, b) only() only(1)
#define optional(a, ...) f(a __VA_OPT__(,) __VA_ARGS__) a ## __VA_OPT__(x a) #__VA_OPT__(a  a)
#define nothing
optional(p) optional(p, q) optional(p, nothing)
#pragma push_macro("one")
#undef one
one
#pragma pop_macro("one")
one
#define pack(n) _Pragma(text(pack(n))) after
before pack(2)
spl\
ice caf\u00e9 // a comment \
that goes on
