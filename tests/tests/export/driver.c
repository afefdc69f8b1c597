/* Prints, in hexadecimal, what each model of models.inc answers for each of its rows; or with
 * METER, the instructions of all calls and of the longest, and the stack. */
#include <stdint.h>

typedef struct {
    uint32_t (*predict)(const void *row, void *state);
    void (*details)(const void *row, void *scores, float *probabilities);
    const uint32_t *rows;
    int row_count, row_words, scores, classes;
    /* A model with a window is metered on this many samples from the start of a row. */
    int calls, sample_bytes;
} model_t;

#include "models.inc"

#ifdef __arm__
static void semihost(int operation, const void *argument) {
    register int r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}
static void print(const char *text) { semihost(0x04, text); }
static void fault(void) { semihost(0x18, (void *)0x20023); }
int main(void);
void reset(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xe000ed88 |= 0xf << 20;
#endif
    main();
    semihost(0x18, (void *)0x20026);
}
__attribute__((used, section(".vectors"))) static void (*const vectors[])(void) = {
    (void (*)(void))0x20004000, reset, fault, fault};
#else
#include <stdio.h>
static void print(const char *text) { fputs(text, stdout); }
#endif

static void print_word(uint32_t word) {
    char text[10];
    for (int i = 0; i < 8; i++) text[i] = "0123456789abcdef"[word >> (28 - 4 * i) & 15];
    text[8] = '\n';
    text[9] = 0;
    print(text);
}

#ifdef METER
/* With QEMU's -icount, every instruction takes the same few ticks of SysTick, which counts down. */
#define SYSTICK ((volatile uint32_t *)0xe000e010)
#define STATE ((volatile uint32_t *)0x20000000)
#define STATE_WORDS 2048
#define PAINT 0xa7c59e3bu

__attribute__((naked)) static uint32_t one_instruction(const void *row, void *state) { __asm__("bx lr"); }
#define LOOP_INSTRUCTIONS (2 + 2 * (1 << 14))
__attribute__((naked)) static uint32_t loop_and_one(const void *row, void *state) {
    __asm__(".syntax unified; movs r0, #1; lsls r0, #14; 1: subs r0, #1; bne 1b; bx lr");
}

static inline volatile uint32_t *stack_pointer(void) {
    volatile uint32_t *pointer;
    __asm__ volatile("mov %0, sp" : "=r"(pointer));
    return pointer;
}

__attribute__((noipa)) static uint32_t ticks(uint32_t (*call)(const void *, void *), const void *row,
        volatile uint32_t **top) {
    *top = stack_pointer();
    const uint32_t start = SYSTICK[2];
    call(row, (void *)STATE);
    return (start - SYSTICK[2]) & 0xffffff;
}

static void report(const model_t *model, const uint32_t *row) {
    volatile uint32_t *top, *at;
    SYSTICK[1] = 0xffffff;
    SYSTICK[0] = 5;
    const uint32_t with_loop = ticks(loop_and_one, row, &top);
    const uint32_t empty = ticks(one_instruction, row, &top), loop = with_loop - empty;
    for (at = STATE; at < top; at++) *at = at < STATE + STATE_WORDS ? 0 : PAINT;
    /* Stack that the division takes would be counted, so the ticks are added up first. */
    uint64_t total = 0;
    uint32_t longest = 0;
    for (int i = 0; i < model->calls; i++) {
        const uint32_t own = ticks(model->predict, (const char *)row + i * model->sample_bytes, &top);
        total += own;
        if (own > longest) longest = own;
    }
    for (at = STATE + STATE_WORDS; at < top && *at == PAINT;) at++;
    const uint32_t overhead = (empty * (uint64_t)LOOP_INSTRUCTIONS + loop / 2) / loop - 1;
    print_word((total * LOOP_INSTRUCTIONS + loop / 2) / loop - overhead * model->calls);
    print_word((longest * (uint64_t)LOOP_INSTRUCTIONS + loop / 2) / loop - overhead);
    print_word(4 * (top - at));
}
#else
static void report(const model_t *model, const uint32_t *row) {
    union { float value[300]; uint32_t word[300]; } scores, probabilities;
    print_word(model->predict(row, 0));
    model->details(row, &scores, probabilities.value);
    for (int i = 0; i < model->scores; i++) print_word(scores.word[i]);
    for (int i = 0; i < model->classes; i++) print_word(probabilities.word[i]);
}
#endif

__attribute__((noinline)) int main(void) {
    for (const model_t *model = models; model->predict; model++) {
        for (int at = 0; at < model->row_count; at++) report(model, model->rows + at * model->row_words);
    }
    return 0;
}
