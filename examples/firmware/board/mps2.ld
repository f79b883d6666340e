/* QEMU shares only the board's 16 MiB of PSRAM with npu-emu, so all that the NPU touches goes there. Half of it plays
   flash, from which the images run in place. */
MEMORY {
  CODE      : ORIGIN = 0x00000000, LENGTH = 4M
  FLASH     : ORIGIN = 0x21000000, LENGTH = 8M
  RAM       : ORIGIN = 0x21800000, LENGTH = 8M - 64K
  REGISTERS : ORIGIN = 0x21ff0000, LENGTH = 64K
}

ENTRY(reset)

SECTIONS {
  .text   : { KEEP(*(.vectors)) *(.text .text.*) } > CODE
  .npu    : { *(.rodata.npu.*) } > FLASH
  .rodata : { *(.rodata .rodata.*) } > FLASH
  .data   : { *(.data .data.*) } > RAM
  .bss    : ALIGN(4) { bss_start = .; *(.bss .bss.* COMMON) bss_end = .; } > RAM

  stack_top = ORIGIN(RAM) + LENGTH(RAM);
  npu_registers = ORIGIN(REGISTERS);
}
