/* The kernels for NVIDIA's tensor cores: products of 16 x 16 matrices, summed in FP32.
 *
 * scripts/build_ptx.py makes fp16.ptx and bf16.ptx from this. It uses PTX's wmma instructions,
 * which hide how a matrix is spread over a warp, and so are the same from Volta to Blackwell.
 */
#if defined(__CUDACC__)
#define HELPERS_ONLY
#endif
#include "kernels.c"

#if defined(__CUDACC__)
#define WARP_ELEMENTS 8
typedef struct {
    unsigned int r[8];
} Operand;
typedef struct {
    float element[WARP_ELEMENTS];
} Sum;

#define EACH_4(kind, r) kind(r[0]), kind(r[1]), kind(r[2]), kind(r[3])
#define EACH_8(kind, r) EACH_4(kind, r), EACH_4(kind, (r + 4))
#define FIRST_8 "{%0,%1,%2,%3,%4,%5,%6,%7}"
#if defined(BF16)
#define LOAD(which, into, from)                                                          \
    asm volatile("wmma.load." which ".m16n16k16.bf16 {%0,%1,%2,%3}, [%4], 16;"           \
                 : EACH_4("=r", into.r) : "l"(from))
#define MULTIPLY_ADD(sum, a, b)                                                          \
    asm volatile("wmma.mma.sync.aligned.row.col.m16n16k16.f32.bf16.bf16.f32 " FIRST_8    \
                 ", {%8,%9,%10,%11}, {%12,%13,%14,%15}, " FIRST_8 ";"                    \
                 : EACH_8("+f", sum.element) : EACH_4("r", a.r), EACH_4("r", b.r))
#else
#define LOAD(which, into, from)                                                          \
    asm volatile("wmma.load." which ".m16n16k16.f16 " FIRST_8 ", [%8], 16;"              \
                 : EACH_8("=r", into.r) : "l"(from))
#define MULTIPLY_ADD(sum, a, b)                                                          \
    asm volatile("wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 " FIRST_8              \
                 ", {%8,%9,%10,%11,%12,%13,%14,%15}, {%16,%17,%18,%19,%20,%21,%22,%23}, " \
                 FIRST_8 ";"                                                             \
                 : EACH_8("+f", sum.element) : EACH_8("r", a.r), EACH_8("r", b.r))
#endif
#define LOAD_ROWS(into, from) LOAD("a.sync.aligned.row", into, from)
#define LOAD_COLUMNS(into, from) LOAD("b.sync.aligned.col", into, from)
#define LOAD_SUM(into, from)                                                             \
    asm volatile("wmma.load.c.sync.aligned.row.m16n16k16.f32 " FIRST_8 ", [%8], 16;"     \
                 : EACH_8("=f", into.element) : "l"(from))
#endif

/* The problem is A, then a matrix that nearly undoes A, then each B, then each answer. Its numbers
 * are whole and the sums grow slowly, so every result is exact, and a wrong one stays wrong. */
#define PRODUCTS 4
#define OPERAND_ITEMS (16 * 16 * 2 / 16)
#define ANSWER_ITEMS (16 * 16 * 4 / 16)

HELPER void check_products(GLOBAL uint4 *sheet, unsigned int rounds) {
    GLOBAL uint4 *operands = PROBLEM(sheet), *answers = operands + (2 + PRODUCTS) * OPERAND_ITEMS;
    Operand a, undo, b[PRODUCTS];
    Sum sums[PRODUCTS] = {0}, wanted;
    LOAD_ROWS(a, operands);
    LOAD_ROWS(undo, operands + OPERAND_ITEMS);
    UNROLLED for (int n = 0; n < PRODUCTS; n++) LOAD_COLUMNS(b[n], operands + (2 + n) * OPERAND_ITEMS);
    for (unsigned int round = 0; round < rounds; round++) {
        UNROLLED for (int n = 0; n < PRODUCTS; n++) MULTIPLY_ADD(sums[n], a, b[n]);
        UNROLLED for (int n = 0; n < PRODUCTS; n++) MULTIPLY_ADD(sums[n], undo, b[n]);
    }
    int wrong = 0;
    UNROLLED for (int n = 0; n < PRODUCTS; n++) {
        LOAD_SUM(wanted, answers + n * ANSWER_ITEMS);
        UNROLLED for (int e = 0; e < WARP_ELEMENTS; e++) wrong |= sums[n].element[e] != wanted.element[e];
    }
    if (wrong) COUNT_ONE((GLOBAL unsigned int *)sheet);
    count_tile(sheet, ITEM);
}

/* A warp's threads must all take part, so these are launched in whole tiles. */
#if defined(BF16) || !defined(__CUDACC__)
KERNEL(check_bf16) { check_products(target, seed); }
#endif
#if !defined(BF16)
KERNEL(check_fp16) { check_products(target, seed); }

/* The burn-in: VRAM, the FP32 units and the tensor cores at once. */
KERNEL(check_everything) {
    uint4 stored = source[ITEM];
    check_products(target, seed);
    count_wrong(target, stored, checksums(ITEM));
}
#endif
