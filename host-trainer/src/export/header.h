/* A model for your firmware, written by `arbusto export --optimize {{ optimize }}`.
 *
{% for line in origin.lines %}
 *   {{ line }}
{% endfor %}
 *
 * Include this file from C99 or C++. It needs no library and no compiler flag, and only the
 * functions that you call take flash. To change the model, export it again. */

#ifndef $_INCLUDED
#define $_INCLUDED

#include <stdint.h>

/* The release that wrote this file, and the model's checksum, which `arbusto inspect` shows too. */
#define $$_ARBUSTO_VERSION "{{ origin.version }}"
#define $$_CHECKSUM {{ origin.checksum }}ul

/* A row is an array of $$_COLUMNS values of this type. */
typedef {{ c_input }} $_feature_t;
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
{% if task == "anomaly" %}
/* Raw scores: the two numbers that $_anomaly gives. */
{% else %}
/* Raw scores. Divided by {{ divisor }}, they are shares, logits or the regression value. */
{% endif %}
typedef {{ "float" if float else "int32_t" }} $_score_t;
#define $$_SCORES {{ outputs }}

{% if task == "classify" %}
/* The class of a row, or -1 if none reaches the model's minimum confidence. */
static inline int32_t $_predict(const $_feature_t *x);
{% if guarded %}
/* Whether a row is unlike the training data. $_predict gives -1 for such a row too. */
static inline int $_is_unfamiliar(const $_feature_t *x);
{% endif %}
/* Writes the probability of each of the $$_CLASSES classes. */
static inline void $_probabilities(const $_feature_t *x, float *probabilities);
{% elif task == "regress" %}
/* The regression value of a row. */
static inline float $_predict(const $_feature_t *x);
{% elif task == "anomaly" %}
{{ anomaly_interface }}

{% else %}{{ unknown(task) }}{% endif %}
/* Writes the $$_SCORES scores of a row. */
static inline void $_scores(const $_feature_t *x, $_score_t *scores);

{% if window %}
{{ window_interface }}

{% endif %}
{% if event_interface %}
{{ event_interface }}

{% endif %}
{% if self_test %}
{{ self_test_interface }}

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

#ifdef __AVR__
{% if avr.largest and avr.largest > 32767 %}
#error "This model has a table of {{ avr.largest }} bytes, and an AVR allows 32767. Train it with --flash 32KiB or less."
{% endif %}
/* A pointer reaches only the first 64 KiB of flash, of which 4 are left to the rest of the program.
 * The assembler adds up the tables of all models. */
__asm__(".ifndef .Larbusto_tables\n .set .Larbusto_tables, 0\n .endif\n"
    ".set .Larbusto_tables, .Larbusto_tables + {{ avr.total }}\n"
    ".if .Larbusto_tables > 61440\n"
    ".error \"The tables of the models exceed the 60 KiB that an AVR can read. Train with a lower --flash.\"\n"
    ".endif");
#endif

{{ arithmetic }}
{% if keyed or unrolled %}

{{ key_functions }}
{% endif %}

{% if unrolled %}
/* On a Cortex-M0 branches are short, and GCC's own order would put most targets out of reach. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__) && defined(__thumb__) \
    && !defined(__thumb2__)
#define ARBUSTO_$$_APART static __attribute__((noinline, unused, optimize("no-reorder-blocks")))
#else
#define ARBUSTO_$$_APART ARBUSTO_$$_PASS
#endif

#ifdef __GNUC__
#define $_likely(condition) __builtin_expect(condition, 1)
/* Keeps a pointer in a register of its own. */
#define $_hold(pointer) __asm__("" : "+r"(pointer))
/* Has a word or a float computed at this point. It takes no instruction. */
#define $_pin(word) __asm__ __volatile__("" : "+r"(word))
#define $_pin_float(value) __asm__ __volatile__("" : ARBUSTO_$$_FLOAT(value))
#else
#define $_likely(condition) (condition)
#define $_hold(pointer) (void)pointer
#define $_pin(word) (void)word
#define $_pin_float(value) (void)value
#endif

/* Reads are volatile, or the compiler would load columns ahead of their use and spill them. */
{% if input == "f32" %}
#ifdef __GNUC__
typedef int32_t __attribute__((may_alias)) $_word_t;
#define $_read(row, at) (((const volatile $_word_t *)(const void *)row)[at])
#else
#define $_read(row, at) ((int32_t)$_bits(row[at]))
#endif
{% else %}
#define $_read(row, at) ((int32_t)((const volatile $_feature_t *)row)[at])
{% endif %}

{{ speed_code }}

{% endif %}
{% for scorer in scorers + guard_scorer %}
{% for table in scorer.tables %}
static const uint8_t {{ scorer.own }}{{ table.name }}[] ARBUSTO_$$_FLASH = {
{{ table.text }}
};

{% endfor %}
{% for twin in [scorer.keys, scorer.head] if twin %}
{{ twin }}

{% endfor %}
{% endfor %}
{{ answer }}
{% if window %}

{{ window }}
{% endif %}
{% for stage in optional %}

{{ stage.text }}
{% endfor %}
{% if self_test %}

{{ self_test }}
{% endif %}

#endif
