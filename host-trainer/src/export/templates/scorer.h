{% set own = "$_" ~ scorer.prefix %}
{% set term = types[scorer.term] %}
{% set score = "float" if scorer.float else "int32_t" %}
{% for table in scorer.tables %}
static const uint8_t {{ own }}{{ table.name }}[] ARBUSTO_$$_FLASH = {
{{ table.text }}
};

{% endfor %}
{% if scorer.keys != "InPlace" %}
ARBUSTO_$$_INLINE void {{ own }}terms(const $_feature_t *x, {{ term }} *terms) {
    const uint8_t *key = {{ own }}keys;
{% if scorer.products %}
    const uint8_t *product = {{ own }}products;
{% endif %}
    int32_t i;
    for (i = 0; i < {{ scorer.terms - scorer.products }}; i++, key += {{ 14 if scorer.keys == "Scaled" else 8 }}) {
        const $_feature_t value = x[$_u16(key) & 0x3fff];
        const uint32_t kind = $_u8(key + 1) >> 6;
{% if scorer.keys == "Scaled" %}
        terms[i] = $_is_missing(value)
            ? $_float($_u32(key + 10))
            : $_scaled(value, kind, $_float($_u32(key + 2)), $_float($_u32(key + 6)));
{% else %}
        const int32_t offset = $_i8(key + 5) * 65536 + (int32_t)$_u16(key + 3);
        const int16_t narrow = $_is_missing(value)
            ? (int16_t)$_u16(key + 6)
            : $_narrow(value, kind, $_i8(key + 2), offset, {{ scorer.limit }});
{% if scorer.keys == "Narrow" %}
        terms[i] = narrow;
{% else %}
        if (kind != 0) terms[i] = narrow ? 1.0f : 0.0f;
        else terms[i] = $_is_missing(value) ? $_float(0x7fc00000u) : value;
{% endif %}
{% endif %}
    }
{% if scorer.products and scorer.keys == "Scaled" %}
    for (; i < {{ scorer.terms }}; i++, product += 4) {
        terms[i] = $_saturated($_multiply(terms[$_u16(product)], terms[$_u16(product + 2)]));
    }
{% elif scorer.products %}
    for (; i < {{ scorer.terms }}; i++, product += 3) {
        const int32_t whole = (int32_t)terms[$_u8(product)] * terms[$_u8(product + 1)];
        terms[i] = (int16_t)(whole >> $_u8(product + 2));
    }
{% endif %}
}

{% endif %}
{% macro terms() %}
{% if scorer.keys == "InPlace" %}
    const {{ term }} *terms = x;
{%- else %}
    {{ term }} terms[{{ scorer.terms or 1 }}];
    {{ own }}terms(x, terms);
{%- endif %}
{% endmacro %}
{% if scorer.forest %}
{% set link, threshold = scorer.forest.link, scorer.forest.threshold %}
{% set node_bytes = 3 * link + threshold %}
{% set field = "$_u" ~ 8 * link %}
/* A node is a left link, a right link, a key index and a threshold. A link is a leaf, or from
 * {{ scorer.forest.leaves }} upwards a jump forwards. */
ARBUSTO_$$_INLINE int32_t {{ own }}walk(const uint8_t *node, const {{ term }} *terms) {
    int32_t jump = 0;
    do {
        uint32_t index;
        int right;
        node += jump * {{ node_bytes }};
        index = {{ field }}(node + {{ 2 * link }});
{% if threshold == 4 %}
        {
            /* The top bit of the index says that NaN goes left. */
            const uint32_t bits = $_bits(terms[index & {{ 2 ** (8 * link - 1) - 1 }}u]);
            right = $_is_nan(bits) ? !(index >> {{ 8 * link - 1 }})
                                   : $_ordered(bits) > (int32_t)$_u32(node + {{ 3 * link }});
        }
{% else %}
        right = terms[index] > (int32_t){{ "$_u8" if threshold == 1 else "$_i16" }}(node + {{ 3 * link }});
{% endif %}
        jump = (int32_t)({{ field }}(node + right * {{ link }}) - {{ scorer.forest.leaves - 1 }}u);
    } while (jump > 0);
    return jump + {{ scorer.forest.leaves - 1 }};
}

{% macro each_tree() %}
    for (size = {{ own }}sizes; size != {{ own }}sizes + sizeof {{ own }}sizes; size += {{ 4 if link == 4 else 2 }}) {
        const int32_t leaf = {{ own }}walk(root, terms);
        root += {{ "$_u32" if link == 4 else "$_u16" }}(size) * {{ node_bytes }};
{%- endmacro %}
{% endif %}
{% if scorer.combine == "Vote" %}
/* Counts votes until one class has enough, and returns it; or -1 if none has. */
ARBUSTO_$$_INLINE int32_t {{ own }}count(const $_feature_t *x, int32_t *votes, int32_t enough) {
    const uint8_t *root = {{ own }}nodes, *size;
    int32_t i;
{{ terms() }}
    /* Volatile, so that the loop does not become a call of memset. */
    for (i = 0; i < {{ scorer.outputs }}; i++) ((volatile int32_t *)votes)[i] = 0;
{{ each_tree() }}
        if (++votes[leaf] == enough) return leaf;
    }
    return -1;
}
{% if loop.first %}

ARBUSTO_$$_INLINE int32_t $_elect(const $_feature_t *x) {
{% if scorer.forest.trees == 1 and scorer.quorum <= 1 %}
{{ terms() }}
    return $_walk($_nodes, terms);
{% else %}
    int32_t votes[{{ scorer.outputs }}], best = $_count(x, votes, {{ scorer.enough }}), i;
    if (best >= 0) return best;
    for (best = 0, i = 1; i < {{ scorer.outputs }}; i++) {
        if (votes[i] > votes[best]) best = i;
    }
    return {{ "votes[best] < " ~ scorer.quorum ~ " ? -1 : " if scorer.quorum }}best;
{% endif %}
}
{% endif %}
{% endif %}
{% if loop.last %}

ARBUSTO_$$_INLINE void $_score(const $_feature_t *x, $_score_t *scores) {
{% if scorer.combine == "Vote" %}
    {{ own }}count(x, scores, 0);
{% elif scorer.combine == "Dot" %}
    const uint8_t *weight = {{ own }}weights;
    int32_t output, i;
{{ terms() }}
    for (output = 0; output < {{ scorer.outputs }}; output++) {
        const uint32_t bias = $_u32({{ own }}bias + 4 * output);
        {{ score }} sum = {{ "$_float(bias)" if scorer.float else "(int32_t)bias" }};
        for (i = 0; i < {{ scorer.terms }}; i++, weight += {{ scorer.weight_bytes }}) {
{% if scorer.float %}
            sum = $_add(sum, $_multiply($_float($_u32(weight)), terms[i]));
{% else %}
            sum = $_sum(sum, $_i{{ 8 * scorer.weight_bytes }}(weight) * terms[i]);
{% endif %}
        }
        scores[output] = sum;
    }
{% else %}
    const uint8_t *root = {{ own }}nodes, *size;
    int32_t i{{ ", first = 0" if scorer.combine == "Sum" }};
{{ terms() }}
    /* Volatile, so that the loop does not become a call of memcpy. */
    for (i = 0; i < {{ scorer.outputs }}; i++) {
        ((volatile {{ score }} *)scores)[i] = {{ "$_float" if scorer.float else "(int32_t)" }}($_u32({{ own }}bias + 4 * i));
    }
{{ each_tree() }}
{% if scorer.combine == "WeightedVote" %}
        scores[leaf >> {{ scorer.bits }}] = $_sum(scores[leaf >> {{ scorer.bits }}], leaf & {{ 2 ** scorer.bits - 1 }});
{% else %}
        for (i = 0; i < {{ scorer.width }}; i++, first++) {
            const uint32_t value = $_u32({{ own }}values + 4 * (leaf * {{ scorer.width }} + i));
            scores[first] = {{ "$_add(scores[first], $_float(value))" if scorer.float else "$_sum(scores[first], (int32_t)value)" }};
        }
        if (first == {{ scorer.outputs }}) first = 0;
{% endif %}
    }
{% endif %}
}
{% endif %}
