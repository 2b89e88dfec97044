MEMORY { rom : ORIGIN = 0x1000, LENGTH = 256  ram : ORIGIN = 0x8000, LENGTH = 256 }
SECTIONS {
  .text : { *(.text) } > rom
  .rodata : { *(.rodata) } > rom
  .data : { *(.data) } > ram AT> rom
  .bss : { *(.bss COMMON) } > ram
}
