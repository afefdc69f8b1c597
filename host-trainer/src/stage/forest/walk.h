{% set node_bytes = 3 * link + threshold %}
{% set field = "$_u" ~ 8 * link %}
/* A node is a left link, a right link, a key index and a threshold. A link is a leaf, or from
 * {{ leaves }} upwards a jump forwards. */
ARBUSTO_$$_INLINE int32_t {{ own }}walk(const uint8_t *node, const {{ term }} *terms) {
    int32_t jump = 0;
{% if not in_place and threshold < 4 %}
    /* GCC would work out the address of an array on the stack at every node. */
    $_keep(terms);
{% endif %}
    do {
        uint32_t index;
        int right;
        node += jump * {{ node_bytes }};
        index = {{ field }}(node + {{ 2 * link }});
{% if threshold == 4 %}
        {
            /* The top bit of the index says that NaN goes left. */
            const uint32_t bits = $_bits(terms[index & {{ 2 ** (8 * link - 1) - 1 }}u]);
            right = $_is_nan(bits) ? !(index >> {{ 8 * link - 1 }})
                                   : $_ordered(bits) > (int32_t)$_u32(node + {{ 3 * link }});
        }
{% else %}
        {
            /* The sign of a difference is an offset in fewer instructions than a comparison is. */
            int32_t key = terms[index];
            $_keep(key);
            right = (int)((uint32_t)((int32_t){{ "$_u8" if threshold == 1 else "$_i16" }}(node + {{ 3 * link }}) - key) >> 31);
        }
{% endif %}
        jump = (int32_t)({{ field }}(node + right * {{ link }}) - {{ leaves - 1 }}u);
    } while (jump > 0);
    return jump + {{ leaves - 1 }};
}

{% macro each_tree() %}
    for (size = {{ own }}sizes; size != {{ own }}sizes + sizeof {{ own }}sizes; size += {{ 4 if link == 4 else 2 }}) {
        const int32_t leaf = {{ own }}walk(root, terms);
        root += {{ "$_u32" if link == 4 else "$_u16" }}(size) * {{ node_bytes }};
{%- endmacro %}
