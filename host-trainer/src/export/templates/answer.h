{% set rank = "$_rank" if reported.float else "" %}
{% set shared = reported.outputs < classes | length %}
static inline void $_scores(const $_feature_t *x, $_score_t *scores) {
{% if reported.float %}
    int32_t i;
    $_score(x, scores);
    for (i = 0; i < $$_SCORES; i++) scores[i] = $_canonical(scores[i]);
{% else %}
    $_score(x, scores);
{% endif %}
}

ARBUSTO_$$_INLINE float $_divided(float score) {
    return {{ "score" if reported.divisor.one else "$_divide(score, " ~ reported.divisor.text ~ "f)" }};
}

{% if not classes %}
static inline float $_predict(const $_feature_t *x) {
    $_score_t score;
    $_score(x, &score);
{% if reported.float %}
    return $_canonical($_divided(score));
{% else %}
    /* The divisor is a power of two, so this divides without a floating-point routine. */
    return score == 0 ? 0.0f : $_float($_bits((float)score) - ($_bits({{ reported.divisor.text }}f) - $_bits(1.0f)));
{% endif %}
}
{% else %}
/* The index of the highest score; of equals, the first. */
ARBUSTO_$$_INLINE int32_t $_highest(const $_score_t *scores) {
    int32_t best = 0, best_rank = -0x7fffffff - 1, i;
{% if code and reported.outputs <= 32 %}
{% for i in range(reported.outputs) %}
    i = {{ rank }}(scores[{{ i }}]);
    if (i > best_rank) { best = {{ i }}; best_rank = i; }
{% endfor %}
{% else %}
    for (i = 0; i < $$_SCORES; i++) {
        const int32_t rank = {{ rank }}(scores[i]);
        if (rank > best_rank) { best = i; best_rank = rank; }
    }
{% endif %}
    return best;
}

{% if probability != "Shares" %}
/* e^-|x|. It repeats Arbusto's own steps, since the minimum confidence rests on every bit. */
static inline float $_decay(float x) {
    static const float series[8] = {
        1.984127e-4f, 1.3888889e-3f, 8.333334e-3f, 4.1666668e-2f, 0.16666667f, 0.5f, 1.0f, 1.0f};
    float shifted, whole, sum = 0.0f;
    int i;
    x = $_float($_bits(x) | 0x80000000u);
    if ($_bits(x) > $_bits(-87.0f)) return 0.0f;
    shifted = $_add($_multiply(x, 1.442695f), 12582912.0f);
    whole = $_add(shifted, -12582912.0f);
    x = $_add($_add(x, $_multiply(whole, -0.693359375f)), $_multiply(whole, 2.1219444e-4f));
    for (i = 0; i < 8; i++) sum = $_add($_multiply(sum, x), series[i]);
    return $_multiply(sum, $_float(($_bits(shifted) + 127) << 23));
}

static inline float $_sigmoid(float logit) {
    const float decay = $_decay(logit);
    return $_divide($_bits(logit) >> 31 ? decay : 1.0f, $_add(decay, 1.0f));
}

{% endif %}
{% if probability != "Shares" and not shared %}
/* A class's probability before the division by the total. */
static inline float $_weight($_score_t score, $_score_t top) {
{% if reported.float %}
    if ($_is_nan($_bits(score))) return 0.0f;
{% endif %}
{% if probability == "Sigmoids" %}
    /* Far below zero a sigmoid is an exponential, which is taken as softmax takes it. */
    if ($_rank($_divided((float)top)) > $_rank(-20.0f)) return $_sigmoid($_divided((float)score));
{% endif %}
{% if reported.float %}
    if ($_bits(score) == $_bits(top)) return 1.0f;
    return $_decay($_divided($_add(top, $_negated(score))));
{% else %}
    if (score == top) return 1.0f;
    return $_decay($_divided((float)((uint32_t)top - (uint32_t)score)));
{% endif %}
}

{% endif %}
/* The probabilities of the classes from `first` up to `end`. */
static inline void $_odds(const $_score_t *scores, int32_t first, int32_t end, float *out) {
    int32_t i;
{% if probability != "Shares" and not shared %}
    const $_score_t top = scores[$_highest(scores)];
    float total = 0.0f;
    for (i = 0; i < $$_SCORES; i++) total = $_add(total, $_weight(scores[i], top));
{% endif %}
    for (i = first; i < end; i++) {
{% if probability != "Shares" and not shared %}
        *out++ = $_canonical($_divide($_weight(scores[i], top), total));
{% else %}
        const float real = $_divided({{ "$_canonical" if reported.float else "(float)" }}(scores[{{ 0 if shared else "i" }}]));
{% if not shared %}
        *out++ = $_canonical(real);
{% elif probability == "Shares" %}
        *out++ = $_canonical(i == 0 ? $_add(1.0f, $_negated(real)) : real);
{% else %}
        *out++ = $_canonical($_sigmoid(i == 0 ? $_negated(real) : real));
{% endif %}
{% endif %}
    }
}

static inline void $_probabilities(const $_feature_t *x, float *probabilities) {
    $_score_t scores[$$_SCORES];
    $_score(x, scores);
    $_odds(scores, 0, $$_CLASSES, probabilities);
}

static inline int32_t $_predict(const $_feature_t *x) {
{% if scorers[0].combine == "Vote" %}
    const int32_t best = $_elect(x);
{% if scorers[0].outputs > classes | length %}
    if (best == $$_CLASSES) return -1;
{% endif %}
{% else %}
    $_score_t scores[$$_SCORES];
    int32_t best;
{% if min_confidence %}
    float confidence;
{% endif %}
    $_score(x, scores);
{% if shared %}
    best = {{ rank }}(scores[0]) >= {{ rank }}({{ "$_float" if reported.float else "(int32_t)" }}({{ cut }}u));
{% else %}
    best = $_highest(scores);
{% endif %}
{% if min_confidence %}
    $_odds(scores, best, best + 1, &confidence);
    if ($_rank(confidence) < $_rank({{ min_confidence }}f)) return -1;
{% endif %}
{% endif %}
    return best;
}
{% endif %}
