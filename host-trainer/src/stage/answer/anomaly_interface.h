/* A row is an anomaly if its score is above this. */
#define $$_THRESHOLD ((int32_t){{ threshold }}L)
/* $$_CLASS_NORMAL or $$_CLASS_ANOMALY for a row. */
static inline int32_t $_predict(const $_feature_t *x);
/* The score of a row, and the column that is furthest from normal. */
typedef struct { int32_t score, furthest; } $_anomaly_t;
static inline $_anomaly_t $_anomaly(const $_feature_t *x);

/* To set a threshold on the installed unit, add the scores of its first normal readings, and from
 * then on compare each score with the result. Only this many of the highest scores are kept. */
#ifndef $$_CALIBRATION_SCORES
#define $$_CALIBRATION_SCORES 32
#endif
typedef struct { uint32_t count; int32_t highest[$$_CALIBRATION_SCORES]; } $_calibration_t;
static inline void $_calibration_init($_calibration_t *calibration);
static inline void $_calibration_add($_calibration_t *calibration, int32_t score);
/* The score that one new normal reading in `one_in` will exceed, or -1 until `one_in - 1` readings
 * have been added. */
static inline int32_t $_calibration_threshold(const $_calibration_t *calibration, uint32_t one_in);
