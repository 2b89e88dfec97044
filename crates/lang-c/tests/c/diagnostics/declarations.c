int twice = 1;
int twice = 2; // error: defined twice
long twice; // error: conflicting type `long`
static int twice; // error: `static` in one declaration
typedef int number;
typedef long number; // error: already declared
numbr misspelt; // error: not the name of a type
short long muddled; // error: do not make a type
static extern int classes; // error: only one storage class
register int nowhere; // error: outside any function
struct unknown object; // error: incomplete type
int negative[-1]; // error: cannot be negative
int variable[twice]; // error: not constant
void voids[2]; // error: incomplete type `void`
int returns_array(void)[2]; // error: cannot return an array
int parameters(int a, int a); // error: already declared
int void_parameter(int, void); // error: cannot have the type `void`
int dynamic = twice; // error: must be constant
int outside[2] = {[2] = 1}; // error: index 2 is outside
int unbraced[2] = 1; // error: cannot be initialized from `int`
restrict int restricted; // error: only a pointer
_Alignas(3) int odd; // error: power of two
_Static_assert(sizeof(int) == 1, "too wide"); // error: failed: too wide
_Complex double z; // error: `_Complex` is not supported
typedef int lanes __attribute__((vector_size(16))); // error: `vector_size` is not supported
int aliased(void) __attribute__((alias("missing"))); // error: an alias must name
struct members {
    int a;
    int a; // error: two members named `a`
    int wide : 33; // error: from 1 to 32 bits
    float real : 1; // error: cannot have the type `float`
    struct members self; // error: cannot have the type `struct members`
    int flexible[]; // error: must be the last member
    int last;
};
struct members { int b; }; // error: defined twice
union members *wrong; // error: already names `struct members`
enum { FIRST, FIRST }; // error: already declared
enum { VARYING = twice }; // error: must be an integer constant
int unfinished // error: expected `;`
int unnamed(int) { return 0; } // error: needs a name
void outer(void)
{
    int nested(void) { return 0; } // error: nested functions
    int sized[twice] = {0}; // error: no fixed size
    static int lasting[twice]; // error: not constant
    extern int elsewhere = 1; // error: cannot have an initializer
}
