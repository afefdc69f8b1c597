{# The twin of the spectrum's frames. `unsigned` counts places within a frame, and fits 16 bits. #}
{% if window.spectrum %}
{% set spectrum = window.spectrum %}

{{ table("widths") }}
{{ table("spectral") }}
static const int16_t $_cosines[] ARBUSTO_$$_FLASH = {
{% for line in spectrum.cosines | batch(13) %}
    {{ line | join(", ") }},
{% endfor %}
};
#ifdef __AVR__
#define $_cosine(angle) ((int32_t)(int16_t)pgm_read_word($_cosines + (angle)))
#else
#define $_cosine(angle) ((int32_t)$_cosines[angle])
#endif
#define $_sine(angle) $_cosine((angle) > 64 ? (angle) - 64 : 64 - (angle))

/* The place of the top bit, in quarters, to the nearest. */
ARBUSTO_$$_PASS unsigned $_quarters(uint32_t value) {
    unsigned whole = 120;
    for (; value >> 26 == 0; value <<= 6) whole -= 24;
    for (; value >> 31 == 0; value <<= 1) whole -= 4;
    return whole + (unsigned)((value >> 27) + 3) / 4;
}

/* Removes the mean, applies a Hann window and does the FFT's first stage. Gives the exponent. */
ARBUSTO_$$_PASS unsigned $_taper(int16_t *out, const uint16_t *points, unsigned at) {
    const uint16_t *point = points;
    uint32_t sum = 0, least = *point, greatest = least;
    unsigned shift = 2, place = 0, angle, bit;
    do {
        const uint32_t first = point[0], second = point[1];
        const uint32_t low = first < second ? first : second, high = first < second ? second : first;
        sum += low + high;
        if (low < least) least = low;
        if (high > greatest) greatest = high;
        point += 2;
    } while (point != points + {{ spectrum.size }});
    for (greatest -= least; greatest > 1; greatest >>= 1) shift++;
    sum >>= {{ spectrum.bits }};
    for (angle = 0; angle < 128; angle += {{ 256 // spectrum.size }}, at++) {
        const int32_t weight = (16384 - $_cosine(angle)) >> 1;
        int32_t early, late;
        at &= {{ spectrum.size - 1 }};
        early = ((int32_t)points[at] - (int32_t)sum) * weight;
        late = ((int32_t)points[at ^ {{ spectrum.size // 2 }}] - (int32_t)sum) * (16384 - weight);
        out[place] = (int16_t)((early + late) >> shift);
        out[place + 2] = (int16_t)((early - late) >> shift);
        place ^= 1;
        if (place & 1) continue;
        for (bit = {{ spectrum.size // 2 }}; place & bit; bit >>= 1) place ^= bit;
        place |= bit;
    }
    return shift - 1;
}

/* The other stages. `half` counts real numbers, two for each complex point. */
ARBUSTO_$$_PASS void $_transform(int16_t *z) {
    unsigned half, turn = 64;
    for (half = 4; half < {{ spectrum.size }}; half *= 2, turn /= 2) {
        unsigned angle = 0, first = 0;
        do {
            const int32_t cosine = $_cosine(angle), sine = $_sine(angle);
            int16_t *b = z + first;
            for (;;) {
                int16_t *const a = b;
                int32_t p, q, own;
                b += half;
                p = (b[0] * cosine + b[1] * sine) >> 14;
                q = (b[1] * cosine - b[0] * sine) >> 14;
                $_keep(p);
                $_keep(q);
                own = a[0];
                a[0] = (int16_t)((own + p) >> 1);
                b[0] = (int16_t)((own - p) >> 1);
                own = a[1];
                a[1] = (int16_t)((own + q) >> 1);
                b[1] = (int16_t)((own - q) >> 1);
                if (b >= z + {{ spectrum.size }} - half) break;
                b += half;
            }
            first += 2;
            angle += turn;
        } while (angle < 128);
    }
}

ARBUSTO_$$_PASS void $_frame(const uint16_t *points, unsigned oldest, int16_t *z, uint8_t *frame) {
    const unsigned exponent = $_taper(z, points, oldest);
    unsigned band, bin = 0;
    $_transform(z);
    frame[{{ spectrum.bands }}] = 0;
    for (band = 0; band < {{ spectrum.bands }}; band++) {
        const unsigned last = bin + (unsigned)$_u8($_window_widths + band);
        uint32_t power = 1;
        do {
            const unsigned angle = ++bin * {{ 256 // spectrum.size }};
            const int16_t *const own = z + (2 * bin & {{ spectrum.size - 1 }}), *const mirror = z + {{ spectrum.size }} - 2 * bin;
            const int32_t cosine = $_cosine(angle), sine = $_sine(angle);
            const int32_t across = (int32_t)own[0] - mirror[0], along = (int32_t)own[1] + mirror[1];
            const int32_t re = (across + 2 * (int32_t)mirror[0] + ((along * cosine - across * sine) >> 14)) >> 1;
            const int32_t im = (along - 2 * (int32_t)mirror[1] - ((across * cosine + along * sine) >> 14)) >> 1;
            power += (uint32_t)(re * re) + (uint32_t)(im * im);
        } while (bin != last);
        frame[band] = (uint8_t)($_quarters(power) + 8 * exponent);
        if (frame[band] > frame[{{ spectrum.bands }}]) frame[{{ spectrum.bands }}] = frame[band];
    }
}

/* Takes a sample, and computes a frame of each axis if one is due. */
ARBUSTO_$$_INLINE void $_listen(struct $_spectrum *spectrum, const $_sample_t *sample, int is_first) {
    unsigned n;
    if (is_first) {
        spectrum->summed = spectrum->next = spectrum->oldest = 0;
        spectrum->left = {{ spectrum.size }};
    }
    for (n = 0; n < {{ spectrum.axes }}; n++) {
        struct $_frames *own = &spectrum->axes[n];
        const uint32_t axis = $_u8($_window_spectral + n);
{% if window.scaled %}
        own->last = $_lifted(sample[axis], axis, is_first ? 0 : &own->last);
{% else %}
        own->last = (uint16_t)((uint16_t)sample[axis] ^ 0x8000u);
{% endif %}
{% if spectrum.decimation > 1 %}
        const uint32_t sum = own->last + (spectrum->summed ? (uint32_t)own->high << 16 | own->low : 0);
        own->low = (uint16_t)sum;
        own->high = (uint16_t)(sum >> 16);
        own->points[spectrum->next] = (uint16_t)(sum >> {{ spectrum.shift }});
{% else %}
        own->points[spectrum->next] = own->last;
{% endif %}
    }
{% if spectrum.decimation > 1 %}
    if (++spectrum->summed < {{ spectrum.decimation }}) return;
    spectrum->summed = 0;
{% endif %}
    spectrum->next = (spectrum->next + 1) & {{ spectrum.size - 1 }};
    if (--spectrum->left != 0) return;
    spectrum->left = {{ spectrum.step }};
    for (n = 0; n < {{ spectrum.axes }}; n++) {
        struct $_frames *own = &spectrum->axes[n];
        $_frame(own->points, spectrum->next, spectrum->scratch, own->bytes[spectrum->oldest]);
    }
    if (++spectrum->oldest == {{ spectrum.frames }}) spectrum->oldest = 0;
}
{% endif %}
