#!/bin/sh
# Forks with and without an exec, and runs what it has built.
for n in 1 2; do
    echo "int f$n(int x) { return x * $n; }" | cc -O2 -c -x c -o /dev/null - &
done
(
    i=0
    while [ $i -lt 5000 ]; do i=$((i + 1)); done
)
wait
exec threads
