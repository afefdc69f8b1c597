{% set memory = "$_events_t" if events else "$_state_t" if windowed else "$_feature_t" %}
/* Gives the model $$_SELF_TESTS {{ "windows" if windowed else "rows" }} that are kept in flash, and returns how many answers differ
 * from the PC's in any bit, or all of them if a table is damaged. Anything but 0 is a fault of the
 * compiler, its flags or this file. */
static inline int $_self_test(void);
/* The same without a static {{ "state" if windowed else "row" }} of its own. It overwrites yours{{ ", which you then start again" if windowed }}. */
static inline int $_self_test_with({{ memory }} *memory);
{% if avr_cases < cases | length %}
#ifdef __AVR__
#define $$_SELF_TESTS {{ avr_cases }}
#else
#define $$_SELF_TESTS {{ cases | length }}
#endif
{% else %}
#define $$_SELF_TESTS {{ cases | length }}
{% endif %}
