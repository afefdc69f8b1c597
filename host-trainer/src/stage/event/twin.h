static inline void $_events_init($_events_t *events) {
    $_init(&events->window);
    events->current = events->candidate = 0;
    events->remaining = events->lead = 0;
}

static inline int32_t $_events_push($_events_t *events, const $_sample_t *sample) {
    const int32_t answer = $_push(&events->window, sample);
    uint16_t found;
    if (answer == $$_PENDING) return $$_PENDING;
    /* "Unknown" counts as the background, and so does the class of the current event. */
    found = (uint16_t)(answer < 0 ? (int32_t){{ background }} : answer);
    if (events->remaining > 0) {
        events->remaining--;
        if (found == events->current) {
            events->remaining = {{ end }};
            found = {{ background }}u;
        }
    }
    if (found == {{ background }}u || (events->lead > 0 && found != events->candidate)) {
        if (events->lead > 0) events->lead--;
        return $$_PENDING;
    }
    events->candidate = found;
    if (events->lead < {{ start }}) events->lead++;
    if (events->lead < {{ start }} || events->remaining > 0) return $$_PENDING;
    events->current = found;
    events->remaining = {{ end }};
    events->lead = 0;
    return answer;
}

static inline int32_t $_events_current(const $_events_t *events) {
    return events->remaining > 0 ? (int32_t)events->current : $$_PENDING;
}
