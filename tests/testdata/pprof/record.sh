#!/bin/sh
# Makes the files of this folder anew. It needs root, gcc, gperftools' libprofiler, Go 1.19 as `go`
# and a later Go as $NEW_GO. The programs run from a private /opt, which the profiles then name.
set -eu
[ "${1-}" = inside ] || exec unshare -m sh "$0" inside
cd "$(dirname "$0")"
here=$PWD
mount -t tmpfs none /opt
cp work.go spin.c /opt

# Prints the rows of `pprof -top` for a file and a sample type, with -noinlines or without.
top() {
    case $2 in cpu | delay) unit=ns ;; *_space) unit=B ;; *) unit=minimum ;; esac
    go tool pprof -top -nodefraction=0 -unit=$unit -sample_index="$2" -noinlines="$3" "$4" "$1" |
        awk -v start="$1\t$2\t$3" '
            /^Showing nodes/ { printf "%s\t(total)\t%.0f\t%.0f\n", start, $(NF - 1), $(NF - 1) }
            in_rows { printf "%s\t%s\t%.0f\t%.0f\n", start, $6, $1, $4 }
            $1 == "flat" { in_rows = 1 }'
}

printf 'file\ttype\tnoinlines\tfunction\tflat\tcum\n' >top.tsv
for pair in "go1.19 go" "go1.26 $NEW_GO"; do
    version=${pair% *}
    mkdir -p "$version"
    (cd /opt && CGO_ENABLED=0 ${pair#* } build -trimpath -o work work.go)
    (cd "$version" && printf 'kind\tsamples\n' && /opt/work) >"$version/heap-samples.tsv"
    for item in cpu:cpu heap:alloc_objects heap:alloc_space heap:inuse_objects heap:inuse_space \
        mutex:contentions mutex:delay block:contentions block:delay goroutine:goroutine; do
        top "$version/${item%:*}.pb.gz" "${item#*:}" true -symbolize=none
    done >>top.tsv
    top "$version/cpu.pb.gz" cpu false -symbolize=none >>top.tsv
done

mkdir -p gperftools root/opt
for kind in pie no-pie; do
    (cd /opt && gcc -O1 -g -f$kind -$kind -ffile-prefix-map=/opt=. -Wl,-z,noseparate-code \
        -o spin-$kind spin.c)
    cp /opt/spin-$kind "$here/root/opt"
    LD_PRELOAD=libprofiler.so.0 CPUPROFILE=/opt/legacy /opt/spin-$kind
    go tool pprof -symbolize=none -proto -output gperftools/$kind.pb.gz /opt/legacy
    # pprof names the addresses itself, from the program.
    top gperftools/$kind.pb.gz cpu true -symbolize=local >>top.tsv
done
