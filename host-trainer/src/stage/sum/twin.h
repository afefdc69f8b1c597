{% set score = "float" if float else "int32_t" %}
ARBUSTO_$$_INLINE void {{ own }}score(const $_feature_t *x, {{ score }} *scores) {
    const uint8_t *root = {{ own }}nodes, *size;
    int32_t i{{ ", first = 0" if leaves_are == "rows" }};
    {{ declare_terms }}
    /* Volatile, so that the loop does not become a call of memcpy. */
    for (i = 0; i < {{ outputs }}; i++) {
        ((volatile {{ score }} *)scores)[i] = {{ "$_float" if float else "(int32_t)" }}($_u32({{ own }}bias + 4 * i));
    }
{{ each_tree() }}
{% if leaves_are == "weights" %}
        scores[leaf >> {{ bits }}] = $_sum(scores[leaf >> {{ bits }}], leaf & {{ 2 ** bits - 1 }});
{% elif leaves_are == "rows" %}
        for (i = 0; i < {{ width }}; i++, first++) {
            const uint32_t value = $_u32({{ own }}values + 4 * (leaf * {{ width }} + i));
            scores[first] = {{ "$_add(scores[first], $_float(value))" if float else "$_sum(scores[first], (int32_t)value)" }};
        }
        if (first == {{ outputs }}) first = 0;
{% else %}{{ unknown(leaves_are) }}{% endif %}
    }
}
