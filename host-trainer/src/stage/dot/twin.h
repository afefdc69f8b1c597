{% set score = "float" if float else "int32_t" %}
{% if in_threes %}
/* Sets `sums` to the dot products of the terms with three rows of weights. */
#ifdef ARBUSTO_$$_M0
/* One index counts down through all rows. For two-byte terms their pointer does too. */
ARBUSTO_$$_ASSEMBLY void {{ own }}three_rows(ARBUSTO_$$_REGISTER int32_t *sums,
        ARBUSTO_$$_REGISTER const uint8_t *weight, ARBUSTO_$$_REGISTER const {{ term }} *terms,
        ARBUSTO_$$_REGISTER int32_t count) {
    __asm__(".syntax unified\n"
        "push {r0, r4-r7, lr}; movs r7, #0; mov r12, r7; mov lr, r7\n"
        "adds r4, r1, r3; adds r5, r4, r3\n"
{% if term == "uint8_t" %}
        "subs r3, #1; 2: ldrb r6, [r2, r3]\n"
{% else %}
        "adds r2, r3; subs r3, #1; 2: subs r2, #1; ldrsh r6, [r2, r3]\n"
{% endif %}
        "ldrsb r0, [r1, r3]; muls r0, r6, r0; add r12, r0\n"
        "ldrsb r0, [r4, r3]; muls r0, r6, r0; add lr, r0\n"
        "ldrsb r0, [r5, r3]; muls r0, r6, r0; adds r7, r0\n"
        "subs r3, #1; bpl 2b\n"
        "mov r4, r12; mov r5, lr; pop {r0}; stm r0!, {r4, r5, r7}; pop {r4-r7, pc}");
}
#else
ARBUSTO_$$_INLINE void {{ own }}three_rows(int32_t *sums, const uint8_t *weight, const {{ term }} *terms,
        int32_t count) {
    const {{ term }} *end = terms + count;
    int32_t a = 0, b = 0, c = 0;
    do {
        const int32_t term = *terms++;
        a = $_sum(a, $_i8(weight) * term);
        b = $_sum(b, $_i8(weight + count) * term);
        c = $_sum(c, $_i8(weight + 2 * count) * term);
        weight++;
    } while (terms != end);
    sums[0] = a;
    sums[1] = b;
    sums[2] = c;
}
#endif

{% endif %}
ARBUSTO_$$_INLINE void {{ own }}score(const $_feature_t *x, {{ score }} *scores) {
    const uint8_t *weight = {{ own }}weights{{ ", *product = " ~ own ~ "products" if products }};
    int32_t output, i;
    {{ declare_terms }}
{% if products and float %}
    for (i = {{ keys }}; i < {{ keys + products }}; i++, product += 4) {
        terms[i] = $_saturated($_multiply(terms[$_u16(product)], terms[$_u16(product + 2)]));
    }
{% elif products %}
    for (i = {{ keys }}; i < {{ keys + products }}; i++, product += 3) {
        const int32_t whole = (int32_t)terms[$_u8(product)] * terms[$_u8(product + 1)];
        terms[i] = (int16_t)(whole >> $_u8(product + 2));
    }
{% endif %}
{% if in_threes %}
    output = {{ outputs }};
    do {
        /* The pass that ends at the first score may repeat one or two of the pass before. */
        output = output > 3 ? output - 3 : 0;
        {{ own }}three_rows(scores + output, weight + output * {{ keys + products }}, terms, {{ keys + products }});
    } while (output != 0);
    for (i = 0; i < {{ outputs }}; i++) scores[i] = $_sum(scores[i], (int32_t)$_u32({{ own }}bias + 4 * i));
{% else %}
    for (output = 0; output < {{ outputs }}; output++) {
        const uint32_t bias = $_u32({{ own }}bias + 4 * output);
        {{ score }} sum = {{ "$_float(bias)" if float else "(int32_t)bias" }};
        for (i = 0; i < {{ keys + products }}; i++, weight += {{ weight_bytes }}) {
{% if weight == "F32" %}
            sum = $_add(sum, $_multiply($_float($_u32(weight)), terms[i]));
{% elif weight in ["I8", "I16"] %}
            sum = $_sum(sum, $_{{ weight | lower }}(weight) * terms[i]);
{% else %}{{ unknown(weight) }}{% endif %}
        }
        scores[output] = sum;
    }
{% endif %}
}
