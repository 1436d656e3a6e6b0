/* The benchmarks' kernels, in what CUDA, OpenCL C and plain C have in common.
 *
 * scripts/build_ptx.py makes kernels.ptx from this. Each work item handles four 32-bit words, and
 * every kernel takes the same arguments, so that a backend has only one way to launch.
 */
#if defined(__CUDACC__)
#define KERNEL_FUNCTION extern "C" __global__ void
#define HELPER static __device__ inline
#define GLOBAL
#define ITEM (blockIdx.x * blockDim.x + threadIdx.x)
#define COUNT_ONE(counter) atomicAdd(counter, 1u)
#define FMA __fmaf_rn
#define BITS __float_as_uint
#define UNROLLED _Pragma("unroll")
#elif defined(__OPENCL_VERSION__)
#define KERNEL_FUNCTION __kernel void
#define HELPER
#define GLOBAL __global
#define ITEM ((unsigned int)get_global_id(0))
#define COUNT_ONE(counter) atomic_inc(counter)
#define FMA fma
#define BITS as_uint
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED
#endif

#define KERNEL(name)                                                                       \
    KERNEL_FUNCTION name(GLOBAL uint4 *target, GLOBAL uint4 *source, unsigned int items, \
                         unsigned int seed)

/* patterns.py has the same sums. */
#define BURN_ROUNDS 32
#define BURN_CONSTANT (-1.9f)

HELPER uint4 pattern(unsigned int item, unsigned int seed) {
    uint4 words;
    words.x = (4 * item + 1) * 0x9E3779B1u ^ seed;
    words.y = (4 * item + 2) * 0x9E3779B1u ^ seed;
    words.z = (4 * item + 3) * 0x9E3779B1u ^ seed;
    words.w = (4 * item + 4) * 0x9E3779B1u ^ seed;
    return words;
}

HELPER void count_wrong(GLOBAL uint4 *counter, uint4 found, uint4 wanted) {
    if (found.x != wanted.x || found.y != wanted.y || found.z != wanted.z || found.w != wanted.w)
        COUNT_ONE((GLOBAL unsigned int *)counter);
}

/* x * x - 1.9 is chaotic, so an error grows and does not settle. A fused multiply-add is rounded
 * alike everywhere, and the checksum keeps even an error that a later rounding would hide. */
#define CHURN(x) FMA(x, x, BURN_CONSTANT)
#define ROUND(x, sum) x = CHURN(x), x = CHURN(x), x = CHURN(x), x = CHURN(x), sum += BITS(x)
#define START(word) FMA((float)((word) >> 8), 1.0f / 8388608, -1.0f)

HELPER uint4 checksums(unsigned int item) {
    uint4 sums = pattern(item, 0);
    float a = START(sums.x), b = START(sums.y), c = START(sums.z), d = START(sums.w);
    for (int step = 0; step < BURN_ROUNDS; step++)
        ROUND(a, sums.x), ROUND(b, sums.y), ROUND(c, sums.z), ROUND(d, sums.w);
    return sums;
}

/* A kernel of arithmetic is given a worksheet as its target, and its rounds as its seed. Each tile
 * of items works the same problem, whose answers the host has put on the sheet. The first word
 * counts wrong items, and the second finished tiles. worksheets.py has the same layout. */
#define TILE_ITEMS 256
#define PROBLEM(sheet) (sheet + 16)

HELPER void count_tile(GLOBAL uint4 *sheet, unsigned int item) {
    if (item % TILE_ITEMS == 0) COUNT_ONE((GLOBAL unsigned int *)sheet + 1);
}

#ifndef HELPERS_ONLY

/* Enough that are independent to fill a CPU's vector units, and few enough for a GPU's registers. */
#define CHAINS 64
#define CHURNS_A_ROUND 16

KERNEL(check_fp32) {
    if (ITEM >= items) return;
    unsigned int place = ITEM % TILE_ITEMS, sums[CHAINS / 4] = {0};
    float x[CHAINS];
    UNROLLED for (unsigned int n = 0; n < CHAINS; n++)
        x[n] = START((place * CHAINS + n + 1) * 0x9E3779B1u);
    for (unsigned int round = 0; round < seed; round++) {
        UNROLLED for (int churn = 0; churn < CHURNS_A_ROUND; churn++)
            UNROLLED for (int n = 0; n < CHAINS; n++) x[n] = CHURN(x[n]);
        UNROLLED for (int n = 0; n < CHAINS; n++) sums[n % (CHAINS / 4)] += BITS(x[n]);
    }
    uint4 found;
    found.x = found.y = found.z = found.w = 0;
    UNROLLED for (int n = 0; n < CHAINS / 4; n += 4)
        found.x += sums[n], found.y += sums[n + 1], found.z += sums[n + 2], found.w += sums[n + 3];
    count_wrong(target, found, PROBLEM(target)[place]);
    count_tile(target, ITEM);
}

KERNEL(copy_words) {
    if (ITEM < items) target[ITEM] = source[ITEM];
}

KERNEL(add_words) {
    if (ITEM >= items) return;
    uint4 sum = target[ITEM], more = source[ITEM];
    sum.x += more.x, sum.y += more.y, sum.z += more.z, sum.w += more.w;
    target[ITEM] = sum;
}

KERNEL(write_pattern) {
    if (ITEM < items) target[ITEM] = pattern(ITEM, seed);
}

KERNEL(check_pattern) {
    if (ITEM < items) count_wrong(target, source[ITEM], pattern(ITEM, seed));
}

KERNEL(write_checksums) {
    if (ITEM < items) target[ITEM] = checksums(ITEM);
}

KERNEL(check_checksums) {
    if (ITEM < items) count_wrong(target, source[ITEM], checksums(ITEM));
}

#endif
