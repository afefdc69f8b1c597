{{ values("", input, c_input, reserved) }}

/* An integer key. Kind 0 is the value, 1 tests for a category, and 2 is always zero. */
ARBUSTO_$$_INLINE int16_t $_narrow($_feature_t value, uint32_t kind, int32_t shift, int32_t offset,
        int32_t limit) {
    int32_t steps = $_step(value, shift) - offset;
    if (kind != 0) return kind == 1 && steps == 0;
    if (steps > limit) steps = limit;
    if (steps < ~limit) steps = ~limit;
    return (int16_t)steps;
}

/* Limits a float term to 2^60 in size, and makes NaN zero. */
static inline float $_saturated(float term) {
    const uint32_t bits = $_bits(term), size = bits & 0x7fffffffu;
    if (size > 0x7f800000u) return 0.0f;
    return $_float(size > 0x5d800000u ? bits - size + 0x5d800000u : bits);
}

/* A float key, of the same three kinds. */
ARBUSTO_$$_INLINE float $_scaled($_feature_t value, uint32_t kind, float centre, float scale) {
    const float centred = $_add($_multiply((float)value, scale), $_negated(centre));
    if (kind == 0) return $_saturated(centred);
    return kind == 1 && $_bits(centred) << 1 == 0 ? 1.0f : 0.0f;
}
