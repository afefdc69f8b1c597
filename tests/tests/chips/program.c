/* Runs the self-test of `m.h` on a bare chip, and prints the letter that many after A. */

#include "m.h"

#if defined(__AVR__)
#include <avr/io.h>

int main(void) {
    UCSR0B = 1 << TXEN0;
    UDR0 = (uint8_t)('A' + m_self_test());
    /* Sleep without interrupts ends the simulation. */
    __asm__ volatile("cli\n sleep");
    return 0;
}

#elif defined(__riscv)
/* The second and third instructions turn the FPU on, if there is one. */
__asm__(".section .start, \"ax\"\n .option arch, +zicsr\n .global _start\n _start:\n"
    "li sp, 0x80400000\n li t0, 0x2000\n csrs mstatus, t0\n j run\n .text");

/* QEMU's machine `virt` has a UART at the first address, and stops on this word at the second. */
void run(void) {
    *(volatile uint8_t *)0x10000000 = (uint8_t)('A' + m_self_test());
    *(volatile uint32_t *)0x100000 = 0x5555;
}

#elif defined(__XTENSA__)
int run(void) { return m_self_test(); }

#else
#include <stdio.h>

int main(void) { return putchar('A' + m_self_test()) < 0; }
#endif
