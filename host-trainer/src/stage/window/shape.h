{% if "shape" in uses %}

/* `record` is the shape's, with its taps. */
ARBUSTO_$$_PASS void $_shape(const struct $_ring *rings, uint32_t start, const uint8_t *record, int16_t *places) {
    const int32_t threshold = $_i8(record + 15) * 65536 + (int32_t)$_u16(record + 13);
    int32_t extremes[2] = {-0x40000, 0x40000};
    uint32_t count = 0, reach = 0, end, tap;
    for (tap = 4; tap < 12; tap += 2) {
        if ($_u16(record + tap) > reach) reach = $_u16(record + tap);
    }
    for (end = start + $$_WINDOW - reach; start < end;) {
        const uint16_t *runs[4];
        uint32_t run = end - start;
        for (tap = 0; tap < 4; tap++) {
            uint32_t at = start + $_u16(record + 4 + 2 * tap);
            if (at >= $$_WINDOW) at -= $$_WINDOW;
            if ($$_WINDOW - at < run) run = $$_WINDOW - at;
            runs[tap] = rings[$_u8(record + (tap < 2 ? 1 : 12))].samples + at;
        }
        start += run;
        do {
            const uint32_t at = --run;
            const int32_t sum = (int32_t)runs[0][at] - runs[1][at] + runs[2][at] - runs[3][at];
            count += (uint32_t)(threshold - sum) >> 31;
            if (sum > extremes[0]) extremes[0] = sum;
            if (sum < extremes[1]) extremes[1] = sum;
        } while (run != 0);
    }
    places[0] = (int16_t)count;
    for (tap = 0; tap < 2; tap++) {
        const int32_t value = extremes[tap] >> ($_u8(record) >> 3);
        places[1 + tap] = (int16_t)(value > 32767 ? 32767 : value < -32768 ? -32768 : value);
    }
}
{% endif %}
