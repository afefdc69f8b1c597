/* An AVR needs its own instruction to read flash, and would otherwise copy the tables to RAM. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#ifdef __AVR_HAVE_ELPM__
/* The linker puts this section first, where a pointer reaches it however much other data follows. */
#define ARBUSTO_$$_FLASH __attribute__((section(".progmem.gcc_arbusto")))
#else
#define ARBUSTO_$$_FLASH PROGMEM
#endif
#define $_u8(at) ((uint32_t)pgm_read_byte(at))
#define $_i32(at) ((int32_t)pgm_read_dword(at))
#else
#define ARBUSTO_$$_FLASH
#define $_u8(at) ((uint32_t)*(at))
#define $_i32(at) ((int32_t)*(at))
#endif
#define $_u16(at) ($_u8(at) | $_u8((at) + 1) << 8)
#define $_i8(at) ((int32_t)(int8_t)$_u8(at))
#define $_i16(at) ((int32_t)(int16_t)$_u16(at))

/* Without optimisation, each inlined call would keep its variables in the caller's stack frame. */
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define ARBUSTO_$$_INLINE static inline __attribute__((always_inline))
#else
#define ARBUSTO_$$_INLINE static inline
#endif

/* A function that is never inlined. */
#ifdef __GNUC__
#define ARBUSTO_$$_PASS static __attribute__((noinline, unused))
#else
#define ARBUSTO_$$_PASS static
#endif

/* Has a Cortex-M compute a value here, into a register. It takes no instruction. */
#if defined(__GNUC__) && defined(__arm__)
#define $_keep(value) __asm__("" : "+r"(value))
#else
#define $_keep(value) (void)value
#endif

/* A Cortex-M0 has so few registers that compilers keep the sums of an inner loop on the stack. Such
 * loops are in assembly for it. */
#if defined(__GNUC__) && defined(__thumb__) && !defined(__thumb2__) && !defined(__ARMEB__)
#define ARBUSTO_$$_M0
#define ARBUSTO_$$_ASSEMBLY static __attribute__((naked, noinline, unused))
#define ARBUSTO_$$_REGISTER __attribute__((unused))
#endif

static inline uint32_t $_u32(const uint8_t *at) { return $_u16(at) | $_u16(at + 2) << 16; }

ARBUSTO_$$_INLINE uint32_t $_bits(float value) {
    union { float value; uint32_t bits; } both;
    both.value = value;
    return both.bits;
}

ARBUSTO_$$_INLINE float $_float(uint32_t bits) {
    union { float value; uint32_t bits; } both;
    both.bits = bits;
    return both.value;
}

/* The registers that hold a float. */
#if defined(__arm__) && defined(__ARM_FP)
#define ARBUSTO_$$_FLOAT "+t"
#elif defined(__riscv_flen)
#define ARBUSTO_$$_FLOAT "+f"
#elif defined(__SSE_MATH__)
#define ARBUSTO_$$_FLOAT "+x"
#else
#define ARBUSTO_$$_FLOAT "+r"
#endif

/* Hides a float from the optimiser, which would otherwise fuse a product with a sum and round
 * once where the model rounds twice. GCC would give each volatile its own place on the stack. */
ARBUSTO_$$_INLINE float $_rounded(float value) {
#ifdef __GNUC__
    __asm__("" : ARBUSTO_$$_FLOAT(value));
    return value;
#else
    volatile float stored = value;
    return stored;
#endif
}

ARBUSTO_$$_INLINE float $_add(float a, float b) {
#if defined(__arm__) && !defined(__ARM_FP)
    /* GCC subtracts a negative constant instead of adding it, which links a second routine. */
    a = $_rounded(a);
#endif
    return $_rounded(a + $_rounded(b));
}

ARBUSTO_$$_INLINE float $_multiply(float a, float b) { return $_rounded(a * b); }
ARBUSTO_$$_INLINE float $_divide(float a, float b) { return $_rounded(a / $_rounded(b)); }
ARBUSTO_$$_INLINE float $_negated(float a) { return $_float($_bits(a) ^ 0x80000000u); }
ARBUSTO_$$_INLINE int32_t $_sum(int32_t a, int32_t b) { return (int32_t)((uint32_t)a + (uint32_t)b); }
ARBUSTO_$$_INLINE int $_is_nan(uint32_t bits) { return bits << 1 > 0xff000000u; }

/* Cores differ in the NaN that their arithmetic makes. */
ARBUSTO_$$_INLINE float $_canonical(float value) {
    return $_is_nan($_bits(value)) ? $_float(0x7fc00000u) : value;
}

/* The integer that sorts as the float with these bits does. */
ARBUSTO_$$_INLINE int32_t $_ordered(uint32_t bits) {
    return (int32_t)(bits >> 31 ? 0x80000000u - bits : bits);
}

/* The same, with NaN lowest. */
ARBUSTO_$$_INLINE int32_t $_rank(float value) {
    return $_is_nan($_bits(value)) ? -0x7fffffff - 1 : $_ordered($_bits(value));
}
