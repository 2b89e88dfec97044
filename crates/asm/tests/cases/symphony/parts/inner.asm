pub deep: jmp loop
loop: jmp loop
