/* How far a key is from a centre, in sixteenths of a standard deviation. */
ARBUSTO_$$_INLINE uint32_t {{ own }}deviation(int32_t key, const uint8_t *coordinate) {
    const int32_t record = $_i16(coordinate), steps = key - (record >> 5);
    const uint32_t weight = (uint32_t)(2 + (record & 1)) << (record >> 1 & 15);
    const uint32_t deviation = (uint32_t)(steps < 0 ? -steps : steps) * weight >> 7;
    if (key == -32767 - 1) return 0;
    return deviation > 32767 ? 32767 : deviation;
}

ARBUSTO_$$_INLINE void {{ own }}score(const $_feature_t *x, int32_t *scores) {
    const uint8_t *row = {{ own }}coordinates{{ ", *best = row" if outputs > 1 }};
    uint32_t least = 0x7fffffff;
    int32_t centre, i;
    {{ declare_terms }}
    for (centre = 0; centre < {{ centres }}; centre++, row += {{ 2 * keys }}) {
        uint32_t distance = $_u32({{ own }}bias + 4 * centre);
        /* A centre is given up as soon as it cannot be the nearest, so the sum never overflows. */
        for (i = 0; i < {{ keys }} && distance < least; i++) {
            const uint32_t deviation = {{ own }}deviation(terms[i], row + 2 * i);
            distance += deviation * deviation;
        }
        if (distance >= least) continue;
        least = distance;
{% if outputs > 1 %}
        best = row;
{% endif %}
    }
    scores[0] = (int32_t)least;
{% if outputs > 1 %}
    {
        uint32_t most = 0;
        int32_t furthest = 0;
        for (i = 0; i < {{ keys }}; i++) {
            const uint32_t deviation = {{ own }}deviation(terms[i], best + 2 * i);
            if (deviation > most) { most = deviation; furthest = i; }
        }
        scores[1] = {{ "(int32_t)($_u16(" ~ own ~ "keys + 8 * furthest) & 0x3fff)" if keys else "furthest" }};
    }
{% endif %}
}
