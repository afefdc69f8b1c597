/* Prints, in hexadecimal, what each model of models.inc answers for each of its rows. */
#include <stdint.h>

typedef struct {
    uint32_t (*predict)(const void *row);
    void (*details)(const void *row, void *scores, float *probabilities);
    const uint32_t *rows;
    int row_count, row_words, scores, classes;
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

__attribute__((noinline)) int main(void) {
    union { float value[300]; uint32_t word[300]; } scores, probabilities;
    for (const model_t *model = models; model->predict; model++) {
        for (int at = 0; at < model->row_count; at++) {
            const uint32_t *row = model->rows + at * model->row_words;
            print_word(model->predict(row));
            model->details(row, &scores, probabilities.value);
            for (int i = 0; i < model->scores; i++) print_word(scores.word[i]);
            for (int i = 0; i < model->classes; i++) print_word(probabilities.word[i]);
        }
    }
    return 0;
}
