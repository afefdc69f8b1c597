/* An AVR at 16 MHz in simavr: avr_board MCU PROGRAM MILLISECONDS HERTZ
 *
 * What its UART sends goes to standard output. Its first three analogue inputs carry triangle waves
 * of HERTZ, with noise. It fails if the program crashes or its stack reaches its variables. */

#include <simavr/avr_adc.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static avr_t *avr;
static FILE *line;
static unsigned hertz;

static void send(avr_irq_t *irq, uint32_t byte, void *unused) { fputc(byte, line); }

static void convert(avr_irq_t *irq, uint32_t mux, void *unused) {
    for (int pin = 0; pin < 3; pin++) {
        const int phase = (avr->cycle * hertz / 16000 + 300 * pin) % 1000;
        const int millivolts = 1000 + 4 * abs(phase - 500) + rand() % 200;
        avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0 + pin), millivolts);
    }
}

int main(int count, char **words) {
    elf_firmware_t program = {0};
    uint32_t no_flags = 0;
    /* simavr prints its own messages to standard output. */
    line = fdopen(dup(1), "w");
    dup2(2, 1);
    if (count != 5 || elf_read_firmware(words[2], &program)) return 1;
    hertz = atoi(words[4]);
    avr = avr_make_mcu_by_name(words[1]);
    avr_init(avr);
    avr_load_firmware(avr, &program);
    avr->frequency = 16000000;
    avr->vcc = avr->avcc = avr->aref = 5000;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_flags);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), send, NULL);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER), convert, NULL);

    const unsigned variables_end = avr->ioend + program.datasize + program.bsssize;
    const avr_cycle_count_t cycles = 16000ull * atoi(words[3]);
    while (avr->cycle < cycles && avr_run(avr) != cpu_Done) {
        if (avr->state == cpu_Crashed) return puts("the program crashed"), 1;
        if ((avr->data[R_SPH] << 8 | avr->data[R_SPL]) < variables_end) return puts("out of RAM"), 1;
    }
    return 0;
}
