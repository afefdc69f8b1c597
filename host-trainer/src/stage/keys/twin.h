ARBUSTO_$$_INLINE void {{ own }}fill_keys(const $_feature_t *x, {{ term }} *terms) {
    const uint8_t *key = {{ own }}keys;
    int32_t i;
    for (i = 0; i < {{ keys }}; i++, key += {{ 14 if kind == "Scaled" else 8 }}) {
        const $_feature_t value = x[$_u16(key) & 0x3fff];
        const uint32_t kind = $_u8(key + 1) >> 6;
{% if kind in ["Narrow", "Exact"] %}
        const int32_t offset = $_i8(key + 5) * 65536 + (int32_t)$_u16(key + 3);
        const int16_t narrow = $_is_missing(value)
            ? (int16_t)$_u16(key + 6)
            : $_narrow(value, kind, $_i8(key + 2), offset, {{ limit }});
{% endif %}
{% if kind == "Narrow" %}
        terms[i] = narrow;
{% elif kind == "Exact" %}
        if (kind != 0) terms[i] = narrow ? 1.0f : 0.0f;
        else terms[i] = $_is_missing(value) ? $_float(0x7fc00000u) : value;
{% elif kind == "Scaled" %}
        terms[i] = $_is_missing(value)
            ? $_float($_u32(key + 10))
            : $_scaled(value, kind, $_float($_u32(key + 2)), $_float($_u32(key + 6)));
{% else %}{{ unknown(kind) }}{% endif %}
    }
}
