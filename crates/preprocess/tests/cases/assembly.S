#define SIZE 4
#define entry(name) .globl name; name ## :
#define load(register) mov register, #SIZE
# don't expand entry
entry(start)
	load(r0) // comment
	mov $SIZE, 'a /* SIZE */ + SIZE
1:	b 1b
