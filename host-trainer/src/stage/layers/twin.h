{% set stepped = scaled or term_type == "f32" %}
{% if stepped %}
{{ values(prefix ~ "term_", term_type, term, []) }}

{% endif %}
/* A row that counts: how many bytes it lies after the one before, and what it multiplies. An entry
 * that multiplies 0 ends the list. */
typedef struct { uint32_t gap, activation; } {{ own }}entry_t;

/* Sets eight sums to `start` plus the products of the listed rows. A word holds two sums, so one
 * multiplication serves two weights. */
#ifdef ARBUSTO_$$_M0
/* This core cannot load a word that is not aligned, so it pairs the two weights of a byte. */
ARBUSTO_$$_ASSEMBLY void {{ own }}add_rows(
        ARBUSTO_$$_REGISTER uint16_t *sums, ARBUSTO_$$_REGISTER const uint8_t *row,
        ARBUSTO_$$_REGISTER const {{ own }}entry_t *entry, ARBUSTO_$$_REGISTER uint32_t start) {
    __asm__(".syntax unified\n"
        "push {r0, r4-r7, lr}; movs r6, r3; movs r7, r3; mov r12, r3; mov lr, r3\n"
        "movs r4, #1; lsls r4, #12; adds r4, #1\n"
        "movs r5, #15; lsls r5, #16; adds r5, #15\n"
        "ldm r2!, {r0, r3}\n"
        "2: adds r1, r0\n"
        "ldrb r0, [r1]; muls r0, r4, r0; ands r0, r5; muls r0, r3, r0; add r12, r0\n"
        "ldrb r0, [r1, #1]; muls r0, r4, r0; ands r0, r5; muls r0, r3, r0; add lr, r0\n"
        "ldrb r0, [r1, #2]; muls r0, r4, r0; ands r0, r5; muls r0, r3, r0; adds r6, r0\n"
        "ldrb r0, [r1, #3]; muls r0, r4, r0; ands r0, r5; muls r0, r3, r0; adds r7, r0\n"
        "ldm r2!, {r0, r3}; cmp r3, #0; bne 2b\n"
        "mov r4, r12; mov r5, lr; pop {r0}; stm r0!, {r4-r7}; pop {r4-r7, pc}");
}
#else
ARBUSTO_$$_INLINE void {{ own }}add_rows(uint16_t *sums, const uint8_t *row,
        const {{ own }}entry_t *entry, uint32_t start) {
    uint32_t a = start, b = start, c = start, d = start, mask = 0x000f000fu;
    $_keep(mask);
    do {
        uint32_t weights;
        row += entry->gap;
        weights = $_u8(row) | $_u8(row + 1) << 8 | $_u8(row + 2) << 16 | $_u8(row + 3) << 24;
{% for sums in "abcd" %}
        {{ sums }} += (weights >> {{ 4 * loop.index0 }} & mask) * entry->activation;
{% endfor %}
    } while ((++entry)->activation != 0);
{% for sums in "abcd" %}
    sums[{{ loop.index0 }}] = (uint16_t){{ sums }};
    sums[{{ loop.index0 + 4 }}] = (uint16_t)({{ sums }} >> 16);
{% endfor %}
}
#endif

/* Each sum is kept plus 32768, and each weight plus 8. */
ARBUSTO_$$_INLINE void {{ own }}score(const $_feature_t *x, int32_t *scores) {
    union { uint32_t aligned; uint16_t of[{{ (widest + 7) // 8 * 8 }}]; } sums;
    {{ own }}entry_t list[{{ widest + 3 }}];
    const uint8_t *layer = {{ own }}layers;
    int32_t inputs = {{ terms }}, i;
    {{ declare_terms }}
    for (i = 0; i < {{ terms }}; i++) {
{% if stepped %}
{% if scaled %}
        const uint8_t *scale = {{ own }}term_scales + 3 * i;
{% endif %}
        const int32_t steps = 32768 + ({{ own }}term_is_missing(terms[i]) ? {{ missing }}
            : {{ own }}term_step(terms[i], {{ "$_i8(scale)) - $_i16(scale + 1" if scaled else "0" }}));
        sums.of[i] = (uint16_t)(steps >> 16 == 0 ? steps : ~steps >> 31);
{% else %}
        sums.of[i] = (uint16_t)(terms[i] + (int32_t)32768);
{% endif %}
    }
    do {
        const uint32_t row_bytes = ($_u8(layer) + 1) >> 1, constant = $_u8(layer + 3);
        uint32_t gap = 0, total = 17 * constant, at;
        {{ own }}entry_t *entry = list + 2;
        const uint16_t *input;
        list[0].gap = 4;
        list[0].activation = constant;
        list[1].gap = row_bytes;
        list[1].activation = 16 * constant;
        for (input = sums.of; input != sums.of + inputs; input++) {
            uint32_t activation = *input;
            gap += row_bytes;
            if (activation >> 15 == 0) continue;
            activation = (activation & 0x7fff) >> $_u8(layer + 1);
            if (activation == 0) continue;
            if (activation > $_u8(layer + 2)) activation = $_u8(layer + 2);
            entry->gap = gap;
            entry++->activation = activation;
            total += activation;
            gap = 0;
        }
        entry->activation = 0;
        for (at = 0; at < row_bytes; at += 4) {
            {{ own }}add_rows(sums.of + 2 * at, layer + at, list, (32768u - 8 * total) * 0x10001u);
        }
        at = 4 + (uint32_t)(2 + inputs) * row_bytes;
        inputs = (int32_t)$_u8(layer);
        layer += at;
    } while ($_u8(layer) != 0);
    for (i = 0; i < {{ outputs }}; i++) scores[i] = (int32_t)sums.of[i] + (int32_t){{ base - 32768 }};
}
