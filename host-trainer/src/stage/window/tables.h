{# The twin of arbusto_model::window, whose comments explain the arithmetic. This part has
   what all kinds of feature share. #}
{% set uses = window.uses %}
{% macro table(name) %}
static const uint8_t $_window_{{ name }}[] ARBUSTO_$$_FLASH = {
{{ window.c_tables[name] }}
};
{%- endmacro %}
{% if window.records %}
{{ table("records") }}
{% if window.kept and window.kept < axes | length %}
{{ table("kept") }}
{% endif %}
{% if window.scaled %}
{{ table("scales") }}

{{ values("sample_", window.input, window.c_input, window.reserved) }}

/* A value in steps, plus 32,768. A missing one repeats the `previous`, unless it is the first. */
ARBUSTO_$$_INLINE uint16_t $_lifted($_sample_t value, uint32_t axis, const uint16_t *previous) {
    const uint8_t *scale = $_window_scales + 6 * axis;
    int32_t steps = $_i16(scale + 4);
    if (!$_sample_is_missing(value)) {
        steps = $_sample_step(value, $_i8(scale));
        steps -= $_i8(scale + 3) * 65536 + (int32_t)$_u16(scale + 1);
        steps = steps > 32767 ? 32767 : steps < -32768 ? -32768 : steps;
    } else if (previous) {
        return *previous;
    }
    return (uint16_t)(steps + 32768);
}
{% endif %}
{% endif %}
{% if "level" in uses or "spread" in uses or "correlation" in uses or window.spectrum %}

/* The quotient in the low half, and the remainder in the high half. */
ARBUSTO_$$_PASS uint32_t $_quotient(uint32_t dividend, uint32_t divisor) {
    const uint32_t step = (divisor << 16) - 1;
    int bits = 16;
    do {
        dividend <<= 1;
        if (dividend > step) dividend -= step;
    } while (--bits);
    return dividend;
}
{% endif %}
