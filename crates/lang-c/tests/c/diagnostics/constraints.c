struct point { int x, list[2]; } point, make(void);
struct opaque *opaque;
int old(a) int a; { return a; }
int old(int, int); // error: conflicting type
int empty() { return 0; }
int empty(int); // error: conflicting type
int narrow(char);
int narrow(); // error: conflicting type
const int qualified;
int qualified; // error: conflicting type
int only_dots(...); // error: expected the type of a parameter
int stored(static int a); // error: only storage class of a parameter
int ragged(int a[][]); // error: incomplete type
int fraction[1.5]; // error: must be an integer
int listed[2] = {.x = 1}; // error: not a struct or union
struct point indexed = {[0] = 1}; // error: not an array
int wide[3] = "ab"; // error: cannot be initialized
_Bool truths[3] = "ab"; // error: cannot be initialized
int blank = ''; // error: cannot be empty
enum hollow {}; // error: expected a name
typedef int number = 1; // error: expected `;`
struct members {
    int method(void); // error: a member cannot have the type
    static int shared; // error: cannot have a storage class
    int none : 0; // error: from 1 to 32 bits
};
float huge = 1e99f; // warning: becomes infinite

void wrong(int n, int *pointer, void *anything, const struct point *fixed, double real)
{
    int n; // error: already declared
    static int local(void); // error: cannot have this storage class
    int open[]; // error: incomplete type
    static int *lasting = &n; // error: must be constant
    register int fast[2];
    pointer = fast; // error: register variable
    __auto_type *derived = pointer; // error: by its name alone
    make().x = 1; // error: a value, not an object
    fixed->list[0] = 1; // error: it is `const`
    *anything = 1; // error: it has the type `void`
    make = 0; // error: cannot assign to `make`
    opaque++; // error: is not known
    n = point == point; // error: `==` cannot be applied
    n = !point; // error: must be a number or a pointer
    n = pointer == real; // error: `==` cannot be applied
    n = real << 1; // error: `<<` cannot be applied
    n = ~real; // error: must be an integer
    n = -pointer; // error: a sign needs a number
    pointer *= 2; // error: `*` cannot be applied
    pointer = real; // error: cannot convert
    (int[2])0; // error: cannot cast
    empty((void)0); // error: must have a value
    n = (char)pointer; // warning: too narrow
    if (n) int declared; // error: expected an expression
    for (static int i;;) {} // error: only automatic variables
    switch (n) {
        int skipped[n];
    case 1:; // error: cannot jump
    }
}
