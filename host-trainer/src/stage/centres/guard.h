static inline int $_is_unfamiliar(const $_feature_t *x) {
    int32_t distance;
    $_guard_score(x, &distance);
    return distance > (int32_t){{ threshold }}L;
}
