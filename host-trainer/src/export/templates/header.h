/* A model for your firmware, written by `arbusto export --optimize {{ optimize }}`.
 *
 * Include this file from C99 or C++. It needs no library and no compiler flag, and only the
 * functions that you call take flash. To change the model, export it again. */

#ifndef $_INCLUDED
#define $_INCLUDED

#include <stdint.h>

/* A row is an array of $$_COLUMNS values of this type. */
typedef {{ types[input] }} $_feature_t;
#define $$_COLUMNS {{ columns | length }}

/* The place of each column in a row. */
{% for column in columns %}
#define $$_{{ column.constant }} {{ loop.index0 }}
{% endfor %}
{% for column in columns if column.categories %}

/* The values of $$_{{ column.constant }}. Pass {{ column.categories | length }} for any other category. */
{% for category in column.categories %}
#define $$_{{ category.constant }} {{ loop.index0 }}
{% endfor %}
{% endfor %}

{% if classes %}
/* The classes. */
#define $$_CLASSES {{ classes | length }}
{% for class in classes %}
#define $$_{{ class.constant }} {{ loop.index0 }}
{% endfor %}

{% endif %}
/* Raw scores. Divided by {{ reported.divisor.text }}, they are shares, logits or the regression value. */
typedef {{ "float" if reported.float else "int32_t" }} $_score_t;
#define $$_SCORES {{ reported.outputs }}

{% if classes %}
/* The class of a row, or -1 if none reaches the model's minimum confidence. */
static inline int32_t $_predict(const $_feature_t *x);
/* Writes the probability of each of the $$_CLASSES classes. */
static inline void $_probabilities(const $_feature_t *x, float *probabilities);
{% else %}
/* The regression value of a row. */
static inline float $_predict(const $_feature_t *x);
{% endif %}
/* Writes the $$_SCORES scores of a row. */
static inline void $_scores(const $_feature_t *x, $_score_t *scores);

{% if window %}
{% include "window-api.h" %}

{% endif %}
{% macro names(function, list) %}
static inline const char *{{ function }}(int32_t index) {
    switch (index) {
{% for name in list %}
    case $$_{{ name.constant }}: {{ name.literal }}
{% endfor %}
    default: return "";
    }
}
{%- endmacro %}
/* Names, in UTF-8. An index that has none gives "". */
{{ names("$_column_name", columns) }}
{% if classes %}

{{ names("$_class_name", classes) }}
{% endif %}
{% for column in columns %}
{% if column.categories %}

{{ names("$_categories_of_" ~ loop.index0, column.categories) }}
{% endif %}
{% endfor %}

static inline const char *$_category_name(int32_t column, int32_t category) {
{% for column in columns %}
{% if column.categories %}
    if (column == $$_{{ column.constant }}) return $_categories_of_{{ loop.index0 }}(category);
{% endif %}
{% endfor %}
    (void)column;
    (void)category;
    return "";
}

/* ---- The rest of this file is the model itself. ---- */

{% include "numbers.h" %}

{% include "keys.h" %}

{% if code %}
{% include "speed.h" %}
{% else %}
{% for scorer in scorers %}
{% include "scorer.h" %}

{% endfor %}
{% endif %}
{% include "answer.h" %}
{% if window %}

{% include "window.h" %}
{% endif %}

#endif
