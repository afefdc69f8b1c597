/* On a Cortex-M0 branches are short, and GCC's own order would put most targets out of reach. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__) && defined(__thumb__) \
    && !defined(__thumb2__)
#define ARBUSTO_$$_APART static __attribute__((noinline, unused, optimize("no-reorder-blocks")))
#elif defined(__GNUC__)
#define ARBUSTO_$$_APART static __attribute__((noinline, unused))
#else
#define ARBUSTO_$$_APART static
#endif

#ifdef __GNUC__
#define $_likely(condition) __builtin_expect(condition, 1)
/* Keeps a pointer in a register of its own. */
#define $_hold(pointer) __asm__("" : "+r"(pointer))
#else
#define $_likely(condition) (condition)
#define $_hold(pointer) (void)pointer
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

{{ code }}
