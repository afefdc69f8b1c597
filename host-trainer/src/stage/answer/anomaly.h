static inline void $_scores(const $_feature_t *x, $_score_t *scores) { $_score(x, scores); }

static inline $_anomaly_t $_anomaly(const $_feature_t *x) {
    int32_t scores[2];
    $_anomaly_t found;
    $_score(x, scores);
    found.score = scores[0];
    found.furthest = scores[1];
    return found;
}

static inline int32_t $_predict(const $_feature_t *x) {
    int32_t scores[2];
    $_score(x, scores);
    return scores[0] > $$_THRESHOLD;
}

static inline void $_calibration_init($_calibration_t *calibration) {
    /* Without `volatile`, the compiler would call memset. */
    volatile int32_t *highest = calibration->highest;
    int i;
    for (i = 0; i < $$_CALIBRATION_SCORES; i++) highest[i] = 0;
    calibration->count = 0;
}

static inline void $_calibration_add($_calibration_t *calibration, int32_t score) {
    int i;
    if (calibration->count < 0xfffffffeul) calibration->count++;
    for (i = 0; i < $$_CALIBRATION_SCORES; i++) {
        const int32_t kept = calibration->highest[i];
        if (score > kept) { calibration->highest[i] = score; score = kept; }
    }
}

static inline int32_t $_calibration_threshold(const $_calibration_t *calibration, uint32_t one_in) {
    /* A new score exceeds the kth highest of n with a probability of k / (n + 1). */
    uint32_t rank = one_in == 0 ? 0 : (calibration->count + 1) / one_in;
    if (rank > $$_CALIBRATION_SCORES) rank = $$_CALIBRATION_SCORES;
    return rank == 0 ? -1 : calibration->highest[rank - 1];
}
