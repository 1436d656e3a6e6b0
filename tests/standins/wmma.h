/* PTX's wmma instructions of the shape m16n16k16, after "Warp Level Matrix Multiply-Accumulate
 * Instructions" in the PTX ISA. How a matrix is spread over a warp is unspecified, so here a tile's
 * first thread holds all of it, and the others hold zeros. */
#pragma once

#define WARP_ELEMENTS 256
typedef struct {
    float element[WARP_ELEMENTS];
} Operand, Sum;

static bool operands_are_bf16;

static inline float widened(uint16_t bits) {
    if (operands_are_bf16) return (union { uint32_t bits; float number; }){(uint32_t)bits << 16}.number;
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent ? ldexpf(1024 + fraction, exponent - 25) : ldexpf(fraction, -24);
    return bits >> 15 ? -size : size;
}

static inline void load_operand(Operand *into, const void *from, int row_step, int column_step) {
    for (int i = 0; i < WARP_ELEMENTS; i++)
        into->element[i] = widened(((const uint16_t *)from)[i / 16 * row_step + i % 16 * column_step]);
}

static inline void multiply_add(Sum *sum, const Operand *a, const Operand *b) {
    for (int i = 0; i < WARP_ELEMENTS; i++)
        for (int k = 0; k < 16; k++) sum->element[i] += a->element[i / 16 * 16 + k] * b->element[k * 16 + i % 16];
}

#define LOAD_ROWS(into, from) load_operand(&into, from, 16, 1)
#define LOAD_COLUMNS(into, from) load_operand(&into, from, 1, 16)
#define LOAD_SUM(into, from) (ITEM ? memset(&into, 0, sizeof into) : memcpy(&into, from, sizeof into))
#define MULTIPLY_ADD(sum, a, b) (ITEM ? (void)0 : multiply_add(&sum, &a, &b))
