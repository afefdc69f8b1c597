{# The standard features, and the push. `turn` is the samples in one turn of a loop. #}
{% set turn = 4 if window.length % 4 == 0 else 2 if window.length % 2 == 0 else 1 %}
{% if "magnitude" in uses %}

{{ table("roots") }}

ARBUSTO_$$_PASS void $_magnitudes(uint16_t *out, const uint16_t *x, const uint16_t *y, const uint16_t *z) {
    int32_t at = $$_WINDOW - 1;
    do {
        const int32_t a = (int32_t)x[at] - 32768, b = (int32_t)y[at] - 32768;
        const int32_t c = (int32_t)z[at] - 32768;
        uint32_t square = (uint32_t)(a * a) + (uint32_t)(b * b) + (uint32_t)(c * c) + 1;
        uint32_t places = 0, below, rise;
        const uint8_t *root;
        if (square >> 22 == 0) square <<= 10, places = 5;
        for (; square >> 30 == 0; square <<= 2) places++;
        root = $_window_roots + 2 * (square >> 26);
        below = $_u16(root);
        rise = ($_u16(root + 2) - below) * (square << 6 >> 16) >> 16;
        out[at] = (uint16_t)((below + rise) >> places);
    } while (--at >= 0);
}
{% endif %}
{% if "level" in uses or "spread" in uses or "correlation" in uses %}

ARBUSTO_$$_INLINE uint32_t $_over_length(uint32_t sum) {
{% if window.power_of_two %}
    return (sum & ($$_WINDOW - 1)) << 16 | sum >> {{ window.power_of_two }};
{% else %}
    return $_quotient(sum, $$_WINDOW);
{% endif %}
}

/* The mean of a window's numbers, from their wrapped sum and the sum of their high halves. */
ARBUSTO_$$_PASS uint32_t $_average(uint32_t wrapped, uint32_t highs) {
    const uint32_t lows = wrapped - (highs << 16);
    const uint32_t high = $_over_length(highs + (lows >> 16));
    return high << 16 | ($_over_length((high & 0xffff0000u) | (lows & 0xffffu)) & 0xffffu);
}

ARBUSTO_$$_INLINE int16_t $_lowered(uint32_t value) { return (int16_t)((int32_t)(value & 0xffffu) - 32768); }
ARBUSTO_$$_INLINE uint32_t $_oldest(const struct $_ring *ring, uint32_t newer) {
    return ring->samples[newer < $$_WINDOW ? newer : 0];
}
{% endif %}
{% if "level" in uses %}

ARBUSTO_$$_PASS void $_level(struct $_ring *ring, uint32_t newer, int16_t *places) {
    const uint16_t *at = ring->samples;
    uint32_t previous = at[$$_WINDOW - 1], least = previous, greatest = previous, value;
    uint32_t sum = $$_WINDOW / 2, rises = 0;
    do {
{% for k in range(turn) %}
        value = at[{{ k }}];
        sum += value;
        if (value > previous) {
            rises += value - previous;
            if (value > greatest) greatest = value;
        } else if (value < least) {
            least = value;
        }
        previous = value;
{% endfor %}
        at += {{ turn }};
    } while (at != ring->samples + $$_WINDOW);
    places[2] = $_lowered(least);
    places[3] = $_lowered(greatest);
    value = ring->samples[newer - 1];
    previous = $_oldest(ring, newer);
    rises = 2 * rises - (value > previous ? value - previous : previous - value);
    places[4] = $_lowered($_quotient(rises, $$_WINDOW - 1));
    sum = $_over_length(sum);
    places[0] = $_lowered(sum);
    ring->mean = (uint16_t)sum;
    ring->excess = (int16_t)((int32_t)(sum >> 16) - $$_WINDOW / 2);
}
{% endif %}
{% if "spread" in uses %}

ARBUSTO_$$_PASS void $_spread(struct $_ring *ring, uint32_t newer, int16_t *places) {
    const uint16_t *at = ring->samples;
    const uint32_t mean = ring->mean;
    uint32_t count = (at[$$_WINDOW - 1] - mean) & 0x80000000u;
    uint32_t wrapped = 0, highs = 0, root = 0, bit, value;
    do {
{% for k in range(turn) %}
        value = at[{{ k }}] - mean;
        if ((value ^ count) >> 31) count += 0x80000001u;
        value *= value;
        wrapped += value;
        highs += value >> 16;
{% endfor %}
        at += {{ turn }};
    } while (at != ring->samples + $$_WINDOW);
    value = (ring->samples[newer - 1] - mean) ^ ($_oldest(ring, newer) - mean);
    places[5] = (int16_t)((count & 0xffffu) - (value >> 31));
    wrapped = $_average(wrapped, highs);
    for (bit = 1 << 14; bit != 0; bit >>= 1) {
        if ((root | bit) * (root | bit) <= wrapped) root |= bit;
    }
    places[1] = (int16_t)root;
    ring->deviation = (uint16_t)root;
}
{% endif %}
{% if "correlation" in uses %}

ARBUSTO_$$_PASS int16_t $_correlation(const struct $_ring *a, const struct $_ring *b) {
    const uint32_t crosses = a->mean * (uint32_t)b->excess + b->mean * (uint32_t)a->excess;
    uint32_t wrapped = ((uint32_t)$$_WINDOW << 16) - crosses, highs = wrapped >> 16, size, most;
    const uint16_t *x = a->samples, *y = b->samples, *const end = x + $$_WINDOW;
    uint32_t product;
    do {
{% for k in range(turn) %}
        product = (uint32_t)x[{{ k }}] * y[{{ k }}];
        wrapped += product;
        highs += product >> 16;
{% endfor %}
        x += {{ turn }};
        y += {{ turn }};
    } while (x != end);
    wrapped = $_average(wrapped, highs) - (uint32_t)a->mean * b->mean - 0x10000u;
    size = wrapped >> 31 ? 0 - wrapped : wrapped;
    most = ((uint32_t)a->deviation + 1) * ((uint32_t)b->deviation + 1);
    for (; most >> 15 != 0; most >>= 1) size >>= 1;
    size = $_quotient(size << 14, most);
    return (int16_t)(wrapped >> 31 ? 0 - size : size);
}
{% endif %}
{% if "band" in uses %}

ARBUSTO_$$_PASS int16_t $_band(const uint16_t *samples, uint32_t newer, uint32_t octave) {
    const uint16_t *const end = samples + $$_WINDOW, *at = samples + newer;
    uint32_t blocks = (uint32_t)$$_WINDOW >> octave, previous = ~(uint32_t)0, whole = 31 * 512, rest;
    uint64_t energy = 1;
    do {
        uint32_t sum = 0, left = (uint32_t)1 << octave;
        const uint16_t *stop;
        if (left > (uint32_t)(end - at)) {
            for (left -= (uint32_t)(end - at); at != end; at++) sum += *at;
            at = samples;
        }
        stop = at + left;
        do {
            sum += *at++;
        } while (at != stop);
        rest = (uint32_t)((int32_t)(sum - previous) >> octave);
        if (previous >> 31 == 0) energy += rest * rest;
        previous = sum;
    } while (--blocks);
    rest = (uint32_t)energy;
    if (energy >> 32 != 0) rest = (uint32_t)(energy >> 16), whole = 47 * 512;
    for (; rest >> 31 == 0; rest <<= 1) whole -= 512;
    rest = rest >> 22 & 511;
    return (int16_t)(whole + rest + (11 * rest * (512 - rest) >> 14));
}
{% endif %}

static inline void $_init($_state_t *state) {
    state->filled = 0;
    state->gathered = 0;
}

/* Stores a sample, and if it completes a window fills the row and gives 1. */
ARBUSTO_$$_INLINE int $_advance($_state_t *state, const $_sample_t *sample) {
    const uint32_t before = state->filled, at = before < $$_WINDOW ? before : 0;
{% if window.records %}
    const uint8_t *record = $_window_records;
    uint32_t n;
{% else %}
    (void)sample;
{% endif %}
{% if window.spectrum %}
    $_listen(&state->spectrum, sample, before == 0);
{% endif %}
{% if window.rings %}
    for (n = 0; n < {{ window.kept }}; n++) {
        const uint32_t axis = {{ "$_u8($_window_kept + n)" if window.kept < axes | length else "n" }};
        uint16_t *samples = state->rings[n].samples;
{% if window.scaled %}
        samples[at] = $_lifted(sample[axis], axis, before != 0 ? samples + before - 1 : 0);
{% else %}
        samples[at] = (uint16_t)((uint16_t)sample[axis] ^ 0x8000u);
{% endif %}
    }
{% endif %}
    state->filled = (uint16_t)(at + 1);
    if (++state->gathered != $$_WINDOW) return 0;
    state->gathered = (uint16_t)($$_WINDOW - $$_HOP);
{% if window.records %}
{# A kind that has no entry here is an undefined value, which stops the export. #}
{% set calls = {
    "level": "$_level(ring, at + 1, state->row + n)",
    "spread": "$_spread(ring, at + 1, state->row + n)",
    "correlation": "state->row[n] = $_correlation(ring, ring + ($_u8(record) >> 3))",
    "band": "state->row[n] = $_band(ring->samples, at + 1, $_u8(record) >> 3)",
    "shape": "$_shape(state->rings, at + 1, record, state->row + n), record += 12",
    "energy": "$_means(&all, 1, 0, state->row + n)",
    "profile": "$_profiles(&all, 1, state->row + n)",
    "parts": "$_parts(&all, state->row + n)",
    "dynamics": "$_dynamics(&all, state->row + n)",
} %}
    for (; record != $_window_records + {{ window.records }}; record += 4) {
{% if window.spectrum %}
        const uint32_t code = $_u8(record), kind = (code & 7) == 7 ? 7 + (code >> 3) : code & 7;
        struct $_weighed all;
        if (kind >= 7) $_weigh(&all, &state->spectrum, $_u8(record + 1));
{% else %}
        const uint32_t kind = $_u8(record) & 7;
{% endif %}
{% if window.rings %}
        struct $_ring *ring = &state->rings[{{ "kind >= 7 ? 0 : " if window.spectrum }}$_u8(record + 1)];
        (void)ring;
{% endif %}
{% if "magnitude" in uses %}
        if (kind == {{ uses.magnitude }}) {
            $_magnitudes(state->rings[{{ window.kept }}].samples, ring->samples,
                state->rings[$_u8(record + 2)].samples, state->rings[$_u8(record + 3)].samples);
            continue;
        }
{% endif %}
        n = $_u16(record + 2);
{% for name in uses if name != "magnitude" %}
        if (kind == {{ uses[name] }}) {{ calls[name] }};
{% endfor %}
    }
{% endif %}
    return 1;
}

{% if task in ["classify", "anomaly"] %}
static inline int32_t $_push($_state_t *state, const $_sample_t *sample) {
    return $_advance(state, sample) ? $_predict(state->row) : $$_PENDING;
}
{% elif task == "regress" %}
static inline int $_push($_state_t *state, const $_sample_t *sample, float *value) {
    if (!$_advance(state, sample)) return 0;
    *value = $_predict(state->row);
    return 1;
}
{% else %}{{ unknown(task) }}{% endif %}
