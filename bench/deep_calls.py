#!/usr/bin/env python3
"""Prints a C program with 2000 functions in 16 layers, whose profile has many distinct stacks.

    deep_calls.py > deep.c && gcc -O1 -g -fno-omit-frame-pointer deep.c -o deep
    perf record -e cpu-clock -F 25000 -g -o deep.data -- ./deep 5000000

That gives about 100 MB: 730,000 samples of 12 frames, a quarter of them distinct.
"""

import random

LAYERS, WIDTH = 16, 125

random.seed(7)
print("#include <stdlib.h>\nvolatile unsigned long sink;\nstatic unsigned long state = 1;")
print(
    "static inline unsigned draw(void) { "
    "state = state * 6364136223846793005UL + 1442695040888963407UL; return state >> 33; }"
)
for index in range(LAYERS * WIDTH):
    print(f"__attribute__((noinline)) void f{index}(void);")
for index in range(LAYERS * WIDTH):
    below = (index // WIDTH + 1) * WIDTH
    body = f"for (int k = 0; k < {random.choice([5, 10, 40, 200])}; k++) sink += k;"
    if below < LAYERS * WIDTH:
        a, b, c = (random.randrange(below, below + WIDTH) for _ in range(3))
        body += " unsigned x = draw() % 100;"
        body += f" if (x < 80) f{a}(); else if (x < 95) f{b}(); else f{c}(); sink++;"
    print(f"void f{index}(void) {{ {body} }}")
print(
    "int main(int argc, char **argv) { "
    "for (long n = atol(argv[1]); n--;) { f0(); f1(); f2(); f3(); } return 0; }"
)
