static inline void $_scores(const $_feature_t *x, $_score_t *scores) {
{% if float %}
    int32_t i;
    {{ own }}score(x, scores);
    for (i = 0; i < $$_SCORES; i++) scores[i] = $_canonical(scores[i]);
{% else %}
    {{ own }}score(x, scores);
{% endif %}
}

ARBUSTO_$$_INLINE float $_divided(float score) {
    return {{ "score" if divisor == "1.0" else "$_divide(score, " ~ divisor ~ "f)" }};
}

