int variable, none();
constexpr int missing; // error: needs an initializer
constexpr int varying = variable; // error: must be constant
extern constexpr int shared = 1; // error: cannot be `constexpr`
void takes(constexpr int a); // error: a parameter cannot be `constexpr`
enum byte : unsigned char { LAST = 255, PAST }; // error: 256 does not fit
enum byte : int; // error: already names
enum real : float { HALF }; // error: cannot be based on `float`
auto *derived = &variable; // error: by its name alone
static auto int classes; // error: only one storage class
int separated = 0x'1; // error: between two digits
int old(a); // error: expected the type of a parameter
[[vendor::magic(1)]] int foreign; // warning: unknown attribute
[[nodiscard]] int important(void);

void wrong(void)
{
    constexpr int fixed = 1;
    fixed = 2; // error: it is `const`
    none(1); // error: takes 0 arguments
    important(); // warning: should be used
}
