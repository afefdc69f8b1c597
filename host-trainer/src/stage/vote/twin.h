/* Counts votes until one class has enough, and returns it; or -1 if none has. */
ARBUSTO_$$_INLINE int32_t {{ own }}count(const $_feature_t *x, int32_t *votes, int32_t enough) {
    const uint8_t *root = {{ own }}nodes, *size;
    int32_t i;
    {{ declare_terms }}
    /* Volatile, so that the loop does not become a call of memset. */
    for (i = 0; i < {{ outputs }}; i++) ((volatile int32_t *)votes)[i] = 0;
{{ each_tree() }}
        if (++votes[leaf] == enough) return leaf;
    }
    return -1;
}

ARBUSTO_$$_INLINE void {{ own }}score(const $_feature_t *x, int32_t *scores) { {{ own }}count(x, scores, 0); }

ARBUSTO_$$_INLINE int32_t {{ own }}elect(const $_feature_t *x) {
{% if one_tree %}
    {{ declare_terms }}
    return {{ own }}walk({{ own }}nodes, terms);
{% else %}
    int32_t votes[{{ outputs }}], best = {{ own }}count(x, votes, {{ enough }}), i;
    if (best >= 0) return best;
    for (best = 0, i = 1; i < {{ outputs }}; i++) {
        if (votes[i] > votes[best]) best = i;
    }
    return {{ "votes[best] < " ~ quorum ~ " ? -1 : " if quorum }}best;
{% endif %}
}
