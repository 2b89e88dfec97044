int merged;
static int unused_static(void) { return 1; } // lacks: unused_static
extern int unused_declaration; // lacks: unused_declaration
static int kept __attribute__((used, section(".keep"))) = 1;
inline int only_inlined(void) { return 2; }
extern inline int emitted(void) { return 3; }
__attribute__((weak)) int replaceable(void) { return only_inlined(); }
__attribute__((constructor(101))) static void early(void) {}
const char *first = "same", *second = "same";

// has: common data @merged
// has: internal data @kept align 4 section ".keep" used
// has: inline_only function @only_inlined
// lacks: inline_only function @emitted
// has: function @emitted
// has: weak function @replaceable
// has: section ".init_array.00101" used = [i32 @early]
// has: @first align 4 = [i32 @.Lstr.9]
// has: @second align 4 = [i32 @.Lstr.9]
