{% set score = "float" if float else "int32_t" %}
ARBUSTO_$$_INLINE void {{ own }}score(const $_feature_t *x, {{ score }} *scores) {
    const uint8_t *weight = {{ own }}weights{{ ", *product = " ~ own ~ "products" if products }};
    int32_t output, i;
    {{ declare_terms }}
{% if products and float %}
    for (i = {{ keys }}; i < {{ keys + products }}; i++, product += 4) {
        terms[i] = $_saturated($_multiply(terms[$_u16(product)], terms[$_u16(product + 2)]));
    }
{% elif products %}
    for (i = {{ keys }}; i < {{ keys + products }}; i++, product += 3) {
        const int32_t whole = (int32_t)terms[$_u8(product)] * terms[$_u8(product + 1)];
        terms[i] = (int16_t)(whole >> $_u8(product + 2));
    }
{% endif %}
    for (output = 0; output < {{ outputs }}; output++) {
        const uint32_t bias = $_u32({{ own }}bias + 4 * output);
        {{ score }} sum = {{ "$_float(bias)" if float else "(int32_t)bias" }};
        for (i = 0; i < {{ keys + products }}; i++, weight += {{ weight_bytes }}) {
{% if weight == "F32" %}
            sum = $_add(sum, $_multiply($_float($_u32(weight)), terms[i]));
{% elif weight in ["I8", "I16"] %}
            sum = $_sum(sum, $_{{ weight | lower }}(weight) * terms[i]);
{% else %}{{ unknown(weight) }}{% endif %}
        }
        scores[output] = sum;
    }
}
