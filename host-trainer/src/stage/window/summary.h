{# The twin of the summaries of a spectrum. #}
{% if window.spectrum %}
{% set bands, count = window.spectrum.bands, window.spectrum.frames %}

struct $_weighed {
    const struct $_frames *frames;
    unsigned oldest;
    int peak;
    uint32_t total;
};

/* Gives the frame that has this many before it, and its weight. */
ARBUSTO_$$_INLINE const uint8_t *$_nth(const struct $_weighed *all, unsigned n, uint32_t *weight) {
    const unsigned at = all->oldest + n;
    const uint8_t *frame = all->frames->bytes[at < {{ count }} ? at : at - {{ count }}];
    const int above = frame[{{ bands }}] + 40 - all->peak;
    *weight = above > 0 ? (uint32_t)above : 0;
    return frame;
}

ARBUSTO_$$_PASS void $_weigh(struct $_weighed *all, const struct $_spectrum *spectrum, uint32_t axis) {
    uint32_t weight;
    unsigned n;
    all->frames = &spectrum->axes[axis];
    all->oldest = spectrum->oldest;
    all->peak = 0;
    all->total = 0;
    for (n = 0; n < {{ count }}; n++) {
        if (all->frames->bytes[n][{{ bands }}] > all->peak) all->peak = all->frames->bytes[n][{{ bands }}];
    }
    for (n = 0; n < {{ count }}; n++) {
        (void)$_nth(all, n, &weight);
        all->total += weight;
    }
}
{% if "energy" in uses or "profile" in uses or "parts" in uses %}

ARBUSTO_$$_PASS void $_means(const struct $_weighed *all, unsigned parts, int lowest, int16_t *out) {
    unsigned band, n;
    for (band = 0; band < {{ bands }}; band++) {
        uint32_t sum = 0, room = all->total, weight;
        unsigned place = band;
        for (n = 0; n < {{ count }}; n++) {
            const int above = $_nth(all, n, &weight)[band] - lowest;
            const uint32_t height = above > 0 ? (uint32_t)above : 0;
            for (weight *= parts; weight >= room; place += {{ bands + 1 }}) {
                out[place] = (int16_t)($_quotient((sum + room * height) << 4, all->total) & 0xffffu);
                weight -= room;
                sum = 0;
                room = all->total;
            }
            sum += weight * height;
            room -= weight;
        }
    }
}
{% endif %}
{% if "profile" in uses or "parts" in uses %}

ARBUSTO_$$_PASS void $_profiles(const struct $_weighed *all, unsigned parts, int16_t *out) {
    $_means(all, parts, all->peak - 64, out);
    for (; parts != 0; parts--, out += {{ bands + 1 }}) {
        uint32_t sum = 0;
        unsigned band;
        for (band = 0; band < {{ bands }}; band++) sum += (uint32_t)out[band];
        out[{{ bands }}] = (int16_t)($_quotient(sum, {{ bands }}) & 0xffffu);
        for (band = 0; band < {{ bands }}; band++) out[band] = (int16_t)(out[band] - out[{{ bands }}]);
    }
}
{% endif %}
{% if "parts" in uses %}

ARBUSTO_$$_PASS void $_parts(const struct $_weighed *all, int16_t *out) {
    unsigned first, at;
    $_profiles(all, 4, out);
    for (first = 0; first <= {{ bands }}; first++) {
        int sum = 0;
        for (at = first; at < {{ 4 * (bands + 1) }}; at += {{ bands + 1 }}) sum += out[at];
        for (at = first; at < {{ 4 * (bands + 1) }}; at += {{ bands + 1 }}) out[at] = (int16_t)(out[at] - (sum >> 2));
    }
}
{% endif %}
{% if "dynamics" in uses %}

ARBUSTO_$$_PASS void $_dynamics(const struct $_weighed *all, int16_t *out) {
    unsigned band, n;
    for (band = 0; band < {{ bands }}; band++) {
        uint32_t greatest = 0, change = 0, rises = 0, last_weight = 0, last = 0, weight;
        for (n = 0; n < {{ count }}; n++) {
            const int above = $_nth(all, n, &weight)[band] + 64 - all->peak;
            const uint32_t height = above > 0 ? (uint32_t)above : 0;
            const uint32_t shared = weight < last_weight ? weight : last_weight;
            change += shared * (height > last ? height - last : last - height);
            rises += weight - shared;
            if (height > greatest) greatest = height;
            last_weight = weight;
            last = height;
        }
        out[band] = (int16_t)(greatest << 4);
        out[{{ bands }} + band] = (int16_t)($_quotient(change << 4, all->total) & 0xffffu);
        out[{{ 2 * bands + 1 }}] = (int16_t)rises;
    }
    out[{{ 2 * bands }}] = (int16_t)all->total;
}
{% endif %}
{% endif %}
