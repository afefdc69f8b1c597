/* This model finds events. Use these in place of $_state_t, $_init and $_push, to get one
 * answer for each occurrence. */
typedef struct {
    $_state_t window;
    uint16_t current, candidate;
    uint8_t remaining, lead;
} $_events_t;

/* Starts a recording: at first, and after a gap in the samples. */
static inline void $_events_init($_events_t *events);
/* Takes a sample. Gives the class of the event that it starts, or else $$_PENDING. */
static inline int32_t $_events_push($_events_t *events, const $_sample_t *sample);
/* The class of the event that has started and not yet ended, or else $$_PENDING. */
static inline int32_t $_events_current(const $_events_t *events);
