#ifdef __GNUC__
#define $$_APART static __attribute__((noinline, unused))
#define $_likely(condition) __builtin_expect(condition, 1)
#else
#define $$_APART static
#define $_likely(condition) (condition)
#endif

/* Reads are volatile, or the compiler would load columns ahead of their use and spill them. */
{% if input == "f32" %}
#ifdef __GNUC__
typedef int32_t __attribute__((may_alias)) $_word_t;
#define $_read(column) (((const volatile $_word_t *)(const void *)x)[column])
#else
#define $_read(column) ((int32_t)$_bits(x[column]))
#endif
{% else %}
#define $_read(column) ((int32_t)((const volatile $_feature_t *)x)[column])
{% endif %}

{{ code }}
