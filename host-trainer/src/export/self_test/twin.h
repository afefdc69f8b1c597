{# The twin of `Case::of`. Each call of the model has a function of its own, so that no stack frame
   holds the scratch memory of two. #}
{% set memory = "$_events_t" if events else "$_state_t" if windowed else "$_feature_t" %}
{% set value = "$_sample_t" if windowed else "$_feature_t" %}
{% macro each_case() %}
{% for case in cases %}
{% if loop.index0 == avr_cases %}
#ifndef __AVR__
{% endif %}
{{ caller(case) }}
{% endfor %}
{% if avr_cases < cases | length %}
#endif
{% endif %}
{% endmacro %}
/* ---- The self-test. ---- */

/* The values of each case, little-endian. */
static const uint8_t $_test_inputs[] ARBUSTO_$$_FLASH = {
{% call(case) each_case() %}{{ case.inputs }}{% endcall %}
};

/* For each case: its number of {{ "samples" if windowed else "rows" }}, its answer, and a checksum of all else that it gives. */
static const uint32_t $_test_answers[][3] ARBUSTO_$$_FLASH = {
{% call(case) each_case() %}    { {{ case.samples }}, (uint32_t){{ case.answer }}, {{ case.checksum }} },{% endcall %}
};

ARBUSTO_$$_PASS uint32_t $_test_mixed(uint32_t checksum, uint32_t word) {
    return ((checksum << 8 | checksum >> 24) ^ word) * 16777619u;
}

ARBUSTO_$$_PASS uint32_t $_test_table(const uint8_t *table, uint32_t bytes) {
    const uint8_t *volatile start = table;
    uint32_t checksum = 0;
    for (table = start; bytes > 0; bytes--, table++) checksum = $_test_mixed(checksum, $_u8(table));
    return checksum;
}

/* Reads values, and gives the place of the next. */
ARBUSTO_$$_PASS const uint8_t *$_test_read(const uint8_t *input, {{ value }} *values) {
    int i;
    for (i = 0; i < {{ "$$_AXES" if windowed else "$$_COLUMNS" }}; i++, input += {{ value_bytes }}) {
        values[i] = {{ {"u8": "(uint8_t)$_u8(input)", "i16": "(int16_t)$_i16(input)", "f32": "$_float($_u32(input))"}[value_type] }};
    }
    return input;
}

{% if windowed %}
ARBUSTO_$$_PASS uint32_t $_test_push({{ memory }} *memory, const $_sample_t *sample) {
{% if task == "regress" %}
    float value;
    return $_push(memory, sample, &value) ? $_bits(value) : (uint32_t)-2;
{% else %}
    return (uint32_t){{ "$_events_push" if events else "$_push" }}(memory, sample);
{% endif %}
}

{% endif %}
ARBUSTO_$$_PASS uint32_t $_test_answer(const $_feature_t *x) {
    return {{ "$_bits" if task == "regress" else "(uint32_t)" }}($_predict(x));
}

ARBUSTO_$$_PASS uint32_t $_test_scores(const $_feature_t *x, uint32_t checksum) {
    $_score_t scores[$$_SCORES];
    int32_t i;
    $_scores(x, scores);
    for (i = 0; i < $$_SCORES; i++) checksum = $_test_mixed(checksum, {{ "$_bits" if float else "(uint32_t)" }}(scores[i]));
    return checksum;
}

{% if task == "classify" %}
ARBUSTO_$$_PASS void $_test_fill(const $_feature_t *x, float *probabilities) { $_probabilities(x, probabilities); }

ARBUSTO_$$_PASS uint32_t $_test_probabilities(const $_feature_t *x, uint32_t checksum) {
    float probabilities[$$_CLASSES];
    int32_t i;
    $_test_fill(x, probabilities);
    for (i = 0; i < $$_CLASSES; i++) checksum = $_test_mixed(checksum, $_bits(probabilities[i]));
    return checksum;
}

{% endif %}
static inline int $_self_test_with({{ memory }} *memory) {
    /* Volatile, or the compiler could work the answers out itself. */
    const uint8_t *volatile input = $_test_inputs;
    $_feature_t *const row = memory{{ "->window.row" if events else "->row" if windowed }};
    int wrong = 0, n;
{% for scorer in scorers + guard_scorer %}
{% for table in scorer.tables if table.bytes %}
    if ($_test_table({{ scorer.own }}{{ table.name }}, {{ table.bytes }}) != {{ table.checksum }}) return $$_SELF_TESTS;
{% endfor %}
{% endfor %}
    for (n = 0; n < $$_SELF_TESTS; n++) {
        const uint32_t *const expected = $_test_answers[n];
        uint32_t checksum = 0;
{% if windowed %}
        $_sample_t sample[$$_AXES];
        uint32_t i;
        {{ "$_events_init" if events else "$_init" }}(memory);
        for (i = 0; i < $$_COLUMNS; i++) ((volatile $_feature_t *)row)[i] = 0;
        for (i = (uint32_t)$_i32(expected); i > 0; i--) {
            input = $_test_read(input, sample);
            checksum = $_test_mixed(checksum, $_test_push(memory, sample));
        }
        for (i = 0; i < $$_COLUMNS; i++) checksum = $_test_mixed(checksum, (uint32_t)row[i]);
{% else %}
        input = $_test_read(input, row);
{% endif %}
        checksum = $_test_scores(row, checksum);
{% if task == "classify" %}
        checksum = $_test_probabilities(row, checksum);
{% endif %}
        wrong += $_test_answer(row) != (uint32_t)$_i32(expected + 1) || checksum != (uint32_t)$_i32(expected + 2);
    }
    return wrong;
}

static inline int $_self_test(void) {
    static {{ memory }} memory[{{ 1 if windowed else "$$_COLUMNS" }}];
    return $_self_test_with(memory);
}
