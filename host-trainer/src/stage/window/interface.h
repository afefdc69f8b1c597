/* This model computes its rows from raw samples. Call $_init once, then $_push for each sample:
 * an array of $$_AXES values of this type. */
typedef {{ window.c_input }} $_sample_t;
#define $$_AXES {{ axes | length }}
{% for axis in axes %}
#define $$_{{ axis.constant }} {{ loop.index0 }}
{% endfor %}

/* The first prediction comes after $$_WINDOW samples, and then one after every $$_HOP. */
#define $$_WINDOW {{ window.length }}
#define $$_HOP {{ window.hop }}
{% if window.millihertz %}
/* The samples in 1,000 seconds. */
#define $$_MILLIHERTZ {{ window.millihertz }}ul
{% endif %}

{% if window.rings %}
struct $_ring {
    /* The mean and the samples are 32,768 above their values. */
    uint16_t mean, deviation;
    int16_t excess;
    uint16_t samples[$$_WINDOW];
};

{% endif %}
{% if window.spectrum %}
{% set spectrum = window.spectrum %}
struct $_frames {
    /* The last value and the points are 32,768 above their values. */
    uint16_t last, low, high, points[{{ spectrum.size }}];
    uint8_t bytes[{{ spectrum.frames }}][{{ spectrum.bands + 1 }}];
};

struct $_spectrum {
    uint16_t summed, next, left, oldest;
    int16_t scratch[{{ spectrum.size }}];
    struct $_frames axes[{{ spectrum.axes }}];
};

{% endif %}
typedef struct {
    uint16_t filled, gathered;
    /* The row of the last window. Only the features that the model reads are filled in. */
    $_feature_t row[$$_COLUMNS];
{% if window.rings %}
    struct $_ring rings[{{ window.rings }}];
{% endif %}
{% if window.spectrum %}
    struct $_spectrum spectrum;
{% endif %}
} $_state_t;

/* Starts a recording: at first, and after a gap in the samples. */
static inline void $_init($_state_t *state);
{% if task in ["classify", "anomaly"] %}
/* Takes a sample. Gives what $_predict does if it completes a window, else $$_PENDING. */
#define $$_PENDING (-2)
static inline int32_t $_push($_state_t *state, const $_sample_t *sample);
{% elif task == "regress" %}
/* Takes a sample. If it completes a window, writes the regression value and gives 1, else 0. */
static inline int $_push($_state_t *state, const $_sample_t *sample, float *value);
{% else %}{{ unknown(task) }}{% endif %}
