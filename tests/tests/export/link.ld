/* Everything in flash from address 0. Nothing sets up RAM, so there may be no variables. */
SECTIONS {
    .text 0 : { KEEP(*(.vectors)) *(.text .text.*) *(.rodata .rodata.*) }
    .ARM.exidx : { *(.ARM.exidx .ARM.exidx.*) }
    .data : { *(.data .data.* .bss .bss.*) }
}
ASSERT(SIZEOF(.data) == 0, "an export needs no variables")
