struct point { int x, y : 2; } point, *pointer;
struct frozen { const int x; } frozen;
const int fixed;
int array[2], function(int), *address;
void nothing(void);

void wrong(register int fast, float real)
{
    missing = 1; // error: `missing` is not declared
    missing = 2;
    fixed = 1; // error: cannot assign to `fixed`: it is `const`
    frozen = frozen; // error: has a `const` member
    array = 0; // error: it is an array
    1++; // error: a value, not an object
    (int)real = 1; // error: a value, not an object
    point.z = 1; // error: has no member `z`
    pointer.x = 1; // error: use `->`
    point->x = 1; // error: must be a pointer
    address = &point.y; // error: bit-field has no address
    address = &fast; // error: register variable
    address = &1; // error: only a value
    fast = *fast; // error: must be a pointer, not `int`
    fast = fast[1]; // error: can be indexed
    fast = array[real]; // error: must be an integer, not `float`
    fast = real % 2; // error: `%` cannot be applied to `float` and `int`
    fast = address + address; // error: `+` cannot be applied
    fast = address - pointer; // error: cannot subtract
    fast = point; // error: cannot convert `struct point` to `int`
    fast = nothing(); // error: cannot convert `void`
    fast = (int)point; // error: cannot cast
    real = (float)address; // error: cannot cast
    fast = fast ? point : 1; // error: cannot choose
    fast = sizeof(struct later); // error: not known
    fast = _Generic(real, int: 1); // error: no association for `float`
    fast = 08; // error: base does not allow
    fast = 1x; // error: invalid suffix
    fast = 1e+; // error: not a valid floating
    fast = 99999999999999999999; // error: too large
    fast = (1 + ; // error: expected an expression, found `;`
    function(); // error: takes 1 argument, not 0
    fast(); // error: only a function
    __builtin_nonsense(); // error: not supported
    __asm__("%1" : "=r"(fast)); // error: names no operand
    __asm__("" : "r"(fast)); // error: must start with
    __asm__("" : "=z"(fast)); // error: `z` is not supported
}
