CFLAGS = -O2 -Wall -MMD -MP -ffunction-sections

program: main.o libsum.a
	$(CC) main.o -L. -lsum -lm -Wl,--gc-sections,-Map=program.map -o $@

libsum.a: sum.o
	$(AR) rcs $@ $^

-include *.d
