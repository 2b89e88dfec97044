_Thread_local int own;
int own; // error: `_Thread_local` in one declaration and not in another
int *shared = &own; // error: is not constant
_Thread_local int function(void); // error: a function cannot be `_Thread_local`
typedef _Thread_local int local; // error: a `typedef` cannot be `_Thread_local`
_Alignas(1) int lowered; // error: cannot lower the alignment of `int` from 4
_Alignas(1) _Alignas(8) int raised;
_Alignas(0) int unchanged;
typedef _Alignas(8) int wide; // error: a `typedef` cannot have `_Alignas`
typedef int loose __attribute__((aligned(1)));
_Alignas(8) int aligned(void); // error: a function cannot have `_Alignas`
void takes(_Alignas(8) int a); // error: a parameter cannot have `_Alignas`
inline int variable; // warning: only a function can be `inline`
_Noreturn int stays; // warning: only a function can be `_Noreturn`
__attribute__((noreturn)) void (*leaves)(void);
struct members {
    inline int a; // error: only a function can be `inline`
    _Alignas(4) int b : 2; // error: a bit-field cannot have `_Alignas`
    _Alignas(8) int c;
    _Thread_local int d; // error: a member cannot be `_Thread_local`
};
struct { int a; }; // warning: declares nothing
enum { LAST = 2147483647, PAST }; // warning: past the largest `int`
_Atomic(const int) fixed; // error: cannot have qualifiers
void (*restrict called)(void); // error: a pointer to a function cannot be `restrict`
void outer(int *a[static 2], int b[const 2][*]);
void inner(int a[2][static 2]); // error: only an array parameter
void pointed(int (*a)[const 2]); // error: only an array parameter
void defined(int a[][*]) { (void)a; } // error: `[*]` is for prototypes
int nothing(register void); // error: cannot have the type `void`
int repeated(a, a) int a; { return a; } // error: two parameters named `a`
int unsized = _Generic(1, void: 1, default: 2); // error: types of known size, not `void`
int named __asm__("a\nb"); // error: a name cannot
int placed __attribute__((section(".a,\"aw\""))); // error: a name cannot

void block(int n)
{
    _Thread_local int a; // error: must be `static` or `extern`
    static _Thread_local int b;
    register _Alignas(8) int c; // error: a register variable cannot have `_Alignas`
    typedef int (*rows)[n];
    typedef int (*rows)[n]; // error: already declared
}
