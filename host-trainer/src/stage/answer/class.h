{% set rank = "$_rank" if float else "" %}
{% set normalised = formula in ["Softmax", "Sigmoids"] %}
/* The index of the highest score; of equals, the first. */
ARBUSTO_$$_INLINE int32_t $_highest(const $_score_t *scores) {
    int32_t best = 0, best_rank = -0x7fffffff - 1, i;
{% if unrolled and outputs <= 32 %}
{% for i in range(outputs) %}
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

{% if normalised or formula == "Sigmoid" %}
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
{% if normalised %}
/* A class's probability before the division by the total. */
static inline float $_weight($_score_t score, $_score_t top) {
{% if float %}
    if ($_is_nan($_bits(score))) return 0.0f;
{% endif %}
{% if formula == "Sigmoids" %}
    /* Far below zero a sigmoid is an exponential, which is taken as softmax takes it. */
    if ($_rank($_divided((float)top)) > $_rank(-20.0f)) return $_sigmoid($_divided((float)score));
{% endif %}
{% if float %}
    if ($_bits(score) == $_bits(top)) return 1.0f;
    return $_decay($_divided($_add(top, $_negated(score))));
{% else %}
    if (score == top) return 1.0f;
    return $_decay($_divided((float)((uint32_t)top - (uint32_t)score)));
{% endif %}
}

{% endif %}
/* The probabilities of the classes from `first` up to `end`. */
static inline void $_some_probabilities(const $_score_t *scores, int32_t first, int32_t end, float *out) {
    int32_t i;
{% if normalised %}
    const $_score_t top = scores[$_highest(scores)];
    float total = 0.0f;
    for (i = 0; i < $$_SCORES; i++) total = $_add(total, $_weight(scores[i], top));
{% endif %}
    for (i = first; i < end; i++) {
{% set real = "$_divided(" ~ ("$_canonical" if float else "(float)") %}
{% if normalised %}
        *out++ = $_canonical($_divide($_weight(scores[i], top), total));
{% elif formula == "Shares" %}
        *out++ = $_canonical({{ real }}(scores[i])));
{% elif formula == "Complement" %}
        const float share = {{ real }}(scores[0]));
        *out++ = $_canonical(i == 0 ? $_add(1.0f, $_negated(share)) : share);
{% elif formula == "Sigmoid" %}
        const float logit = {{ real }}(scores[0]));
        *out++ = $_canonical($_sigmoid(i == 0 ? $_negated(logit) : logit));
{% else %}{{ unknown(formula) }}{% endif %}
    }
}

static inline void $_probabilities(const $_feature_t *x, float *probabilities) {
    $_score_t scores[$$_SCORES];
    {{ own }}score(x, scores);
    $_some_probabilities(scores, 0, $$_CLASSES, probabilities);
}

{% if integer_confidence %}
static inline int $_is_confident(const $_score_t *scores, int32_t top);

{% endif %}
static inline int32_t {{ "$_classify" if guarded else "$_predict" }}(const $_feature_t *x) {
{% if elected %}
    const int32_t best = $_elect(x);
{% if unknown_leaf %}
    if (best == $$_CLASSES) return -1;
{% endif %}
{% else %}
    $_score_t scores[$$_SCORES];
    int32_t best;
{% if min_confidence and not integer_confidence %}
    float confidence;
{% endif %}
    $_score(x, scores);
{% if outputs < classes | length %}
    best = {{ rank }}(scores[0]) >= {{ rank }}({{ "$_float" if float else "(int32_t)" }}({{ cut }}u));
{% else %}
    best = $_highest(scores);
{% endif %}
{% if integer_confidence %}
    if (!$_is_confident(scores, scores[{{ "best" if outputs > 1 else 0 }}])) return -1;
{% elif min_confidence %}
    $_some_probabilities(scores, best, best + 1, &confidence);
    if ($_rank(confidence) < $_rank({{ min_confidence }}f)) return -1;
{% endif %}
{% endif %}
    return best;
}
{% if guarded %}

static inline int32_t $_predict(const $_feature_t *x) {
    return $_is_unfamiliar(x) ? -1 : $_classify(x);
}
{% endif %}
