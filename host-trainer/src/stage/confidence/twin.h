/* Whether the scores, of which `top` is the highest, reach the minimum confidence. */
static inline int $_is_confident(const $_score_t *scores, int32_t top) {
{% if kind == "Range" %}
    const int32_t first = (int32_t){{ first }}u, last = (int32_t){{ last }}u;
    (void)scores;
    return top < first || top > last;
{% elif kind == "Softmax" %}
    uint32_t left = {{ most }}u;
    int32_t i;
    for (i = 0; i < $$_SCORES; i++) {
        const uint32_t behind = (uint32_t)top - (uint32_t)scores[i], furthest = {{ far }}u;
        const uint32_t halvings = ((behind < furthest ? behind : furthest) >> {{ shift }}) * {{ rate }}u;
        const uint32_t fraction = halvings >> 12 & 0x7fffu;
        const uint32_t slope = 22656u - ((7573u - (1301u * fraction >> 15)) * fraction >> 15);
        const uint32_t weight = ((0x1000000u - (slope * fraction >> 6)) >> (halvings >> 27)) + 1u;
        if (weight > left) return 0;
        left -= weight;
    }
    return 1;
{% else %}{{ unknown(kind) }}{% endif %}
}
