{# The functions that read values of the type `input`. Their names start with `of`. #}
{% macro values(of, input, c_type, reserved) %}
ARBUSTO_$$_INLINE int $_{{ of }}is_missing({{ c_type }} value) {
    const uint32_t bits = {{ "$_bits(value)" if input == "f32" else "(uint32_t)value" }};
{% if reserved %}
    static const uint32_t reserved[] = { {{ reserved | join(", ") }} };
    int32_t i;
    for (i = 0; i < {{ reserved | length }}; i++) {
        if (bits == reserved[i]) return 1;
    }
{% endif %}
{% if input == "f32" %}
    return $_is_nan(bits);
{% else %}
    (void)bits;
    return 0;
{% endif %}
}

/* ceil(value / 2^shift), by rounding the negated value down. */
ARBUSTO_$$_INLINE int32_t $_{{ of }}step({{ c_type }} value, int32_t shift) {
{% if input == "f32" %}
    const uint32_t bits = $_bits(value);
    const int32_t mantissa = (int32_t)((bits << 8 | 0x80000000u) >> 2);
    int32_t places = shift + 156 - (int32_t)(bits << 1 >> 24);
    if (bits << 1 == 0) return 0;
    if (places < 0) places = 0;
    if (places > 31) places = 31;
    return -((bits >> 31 ? mantissa : -mantissa) >> places);
{% else %}
    return -(-(int32_t)value * 16384 >> ((shift + 14) & 31));
{% endif %}
}
{%- endmacro %}
