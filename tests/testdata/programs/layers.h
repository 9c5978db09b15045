/* Each marked line is the only one with its constant, which tests look for in the code. */
#define INLINE static inline __attribute__((always_inline))

extern volatile unsigned sink;

INLINE void innermost(void)
{
    sink = 0x1111; /* line 8 */
}

INLINE void middle(void)
{
    innermost(); /* line 13 */
    sink = 0x2222;
}
