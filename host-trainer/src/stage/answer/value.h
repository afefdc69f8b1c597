{% if float %}
static inline float $_predict(const $_feature_t *x) {
    float score;
    $_score(x, &score);
    return $_canonical($_divided(score));
}
{% else %}
/* The bits of the float that is nearest to a score other than 0. */
ARBUSTO_$$_INLINE uint32_t $_nearest(int32_t score) {
#if defined(__GNUC__) && defined(__arm__) && defined(__ARM_FEATURE_CLZ) && !defined(__ARM_FP)
    /* On these cores GCC's routine for the conversion would link its addition too. */
    const uint32_t size = score < 0 ? 0 - (uint32_t)score : (uint32_t)score;
    const uint32_t zeros = (uint32_t)__builtin_clz(size), top = size << zeros;
    const uint32_t bits = ((uint32_t)score & 0x80000000u) + ((157 - zeros) << 23) + (top >> 8);
    return bits + ((top << 24 | (bits & 1)) > 0x80000000u);
#else
    return $_bits((float)score);
#endif
}

static inline float $_predict(const $_feature_t *x) {
    int32_t score;
    $_score(x, &score);
    /* The divisor is a power of two, so this divides without a floating-point routine. */
    return score == 0 ? 0.0f : $_float($_nearest(score) - ($_bits({{ divisor }}f) - $_bits(1.0f)));
}
{% endif %}
