#!/usr/bin/env bats
# The program works away from the checkout, however it got there.

load ../helpers

# Packages the program under test as it is, whatever settings it was built with.
package() {
    make -s -C "$ROOT" -o "$BUILD/splitred" -o library BUILD="$BUILD" DISTDIR="$PWD" "$@"
}

# Without the flags of the make that runs the tests, which may be silent.
make_object() {
    env -u MAKEFLAGS -u V make -C "$ROOT" --no-print-directory CUDA=0 BUILD="$PWD" "$PWD/src/base/error.o" "$@"
}

does_main_job() {
    cp "$TESTDATA/layout.json" "$TESTDATA/dump.bin.gz" .
    gives "$(cat "$TESTDATA/dump.sums.txt")" env -i "$1" sum -l layout.json dump.bin.gz
    run ldd "$1"
    [[ $status -eq 0 && $output != *libcuda* && $output != *"$ROOT"* ]]
}

@test "install puts each file under DESTDIR and PREFIX, and uninstall takes all away" {
    package install DESTDIR="$PWD/a stage" PREFIX=/opt/x
    does_main_job "a stage/opt/x/bin/splitred"
    for file in man/man1/splitred.1 man/man5/splitred-{layout,state}.5 man/man7/splitred-guide.7 \
        doc/splitred/CHANGELOG.md bash-completion/completions/splitred zsh/site-functions/_splitred; do
        [[ -s "a stage/opt/x/share/$file" ]]
    done
    gives 59 splitred sum "a stage/opt/x/share/splitred/samples/birds.csv:mass" --skip-nan
    package uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/x
    gives '' find "a stage" ! -type d -o -name splitred
}

@test "the manual's program builds against the installed library, shared and static" {
    package install PREFIX="$PWD/prefix"
    sed -n '/^#include/,/^}/{s/\\e/\\/;p}' prefix/share/man/man3/splitred.3 >program.c
    export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
    [[ $(splitred --version) == *" $(pkg-config --modversion splitred)"* ]]
    # shellcheck disable=SC2046 # the flags are words
    cc -Wall -Werror -o shared program.c $(pkg-config --cflags --libs splitred)
    gives 1 env LD_LIBRARY_PATH=prefix/lib ./shared
    rm prefix/lib/libsplitred.so*
    # shellcheck disable=SC2046
    cc -o static program.c $(pkg-config --cflags --libs --static splitred)
    gives 1 ./static
}

@test "the installed MPI example gives the command's result at 1 and 3 ranks" {
    mpirun --version 2>/dev/null | grep -q 'Open MPI' || skip "Open MPI is not installed"
    echo '#include <mpi.h>' | mpicc -c -x c - -o probe.o &>/dev/null || skip "mpi.h is not installed"
    [[ -z ${SANITIZER:-} ]] || skip "Open MPI is not instrumented"
    package install PREFIX="$PWD/prefix"
    read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs splitred)
    mpicc -Wall -Wextra -Werror -o example prefix/share/splitred/examples/mpi.c "${flags[@]}" -Wl,-rpath,"$PWD/prefix/lib"
    for ranks in 1 3; do
        mpirun --allow-run-as-root --oversubscribe --host localhost:3 -n $ranks ./example >$ranks.txt
    done
    cmp 1.txt 3.txt
    npy x.npy 'np.tile([[1e20] * 3, 0.1 * np.arange(1, 4), [-1e20] * 3, 0.1 * np.arange(1, 4)], (25000, 1))'
    splitred sum,std x.npy --axis 0 >want.txt
    py "assert np.array_equal(np.loadtxt('3.txt'), np.loadtxt('want.txt'))"
}

@test "pip builds a wheel with no network, which carries the command and its libraries" {
    pip() {
        "$PYTHON" -m pip -q --disable-pip-version-check --no-cache-dir "$@"
    }
    pip --version || skip "needs pip"
    pip wheel --no-index --config-settings make="BUILD='$BUILD' -o '$BUILD/splitred' -o '$BUILD/libsplitred.a'" \
        "$ROOT/src/python"
    pip install --no-index --target installed splitred-*.whl
    mv installed moved
    PYTHONPATH=moved gives 1.0 py "import splitred; print(splitred.sum(np.array([1e100, 1, -1e100])))"
    does_main_job moved/bin/splitred
    [[ -e moved/splitred/py.typed && $(ldd moved/bin/splitred) == *"libcjson.so.1 => $PWD/moved/"* ]]
}

@test "the .deb names its libraries and holds a working program" {
    command -v dpkg-shlibdeps || skip "needs dpkg-dev"
    package deb
    run dpkg-deb --field splitred_*.deb Depends
    [[ $output == *libcjson* && $output == *zlib1g* && $output != *cuda* ]]
    dpkg-deb --extract splitred_*.deb root
    [[ -s root/usr/share/man/man1/splitred.1.gz && -s root/usr/share/man/man7/splitred-guide.7.gz ]]
    [[ -s root/usr/include/splitred.h ]]
    ls -L root/usr/lib/*/{libsplitred.{a,so},pkgconfig/splitred.pc}
    gzip -dc root/usr/share/doc/splitred/CHANGELOG.md.gz | cmp - "$ROOT/man/CHANGELOG.md"
    diff -r -x make.py "$TESTDATA/samples" root/usr/share/splitred/samples
    does_main_job root/usr/bin/splitred
}

@test "lintian accepts the .deb" {
    command -v lintian || skip "needs lintian"
    [[ -z ${SANITIZER-} ]] || skip "an instrumented program is not packaged"
    package deb
    lintian --fail-on error,warning splitred_*.deb
}

@test "cuda.h is found in a conda toolkit, and CUDA_ARCH=native asks for the cards" {
    mkdir -p conda/bin conda/include conda/targets/x86_64-linux/include
    touch conda/targets/x86_64-linux/include/cuda.h
    # shellcheck disable=SC2016 # the script expands it
    printf '#!/bin/sh\nprintf "$CAPABILITIES"\n' | tee conda/bin/nvcc >conda/bin/nvidia-smi
    chmod +x conda/bin/*
    flags() {
        CAPABILITIES=$1 PATH=$PWD/conda/bin:$PATH make -s -C "$ROOT" BUILD="$PWD" "$PWD/gpu.flags"
    }
    unset CUDA_ARCH
    flags '8.9\n'
    grep -q '"sm_80"' gpu.flags
    flags 'No devices were found\n'
    grep -q '"sm_90"' gpu.flags
    export CUDA_ARCH=native
    flags '12.0\n8.6\n8.6\n'
    [[ $(cat gpu.flags) == *"-isystem $PWD/conda/targets/x86_64-linux/include "*'"sm_86 sm_120"'* ]]
    run -2 flags 'No devices were found\n'
    [[ $output == *'shows no card'* ]]
}

@test "the tarball builds and installs without CUDA or the optional libraries" {
    package dist
    tar xf splitred-*.tar.gz
    run make -s -j2 -C splitred-*/ CUDA=0 AVX=0 ZSTD=0 LIBDEFLATE=0 SNAPPY=0 LZ4=0 CFLAGS=-O0 PREFIX="$PWD/prefix" install demo
    echo "$output"
    [[ $status -eq 0 && $output == *"$(cat "$TESTDATA/dump.sums.txt")"*"CUDA Toolkit"* ]]
    cmp splitred-*/build/splitred prefix/bin/splitred
    run ! cmp -s "$BUILD/splitred" prefix/bin/splitred
    rm -r splitred-*/
    does_main_job prefix/bin/splitred
    fails 3 "no GPU code" prefix/bin/splitred sum -l layout.json dump.bin.gz --device gpu
}

@test "an object is rebuilt when its flags change, and only then" {
    compile() {
        make_object "$@" | grep -c error.c || true
    }
    gives 1 compile CFLAGS=-O0
    gives 0 compile CFLAGS=-O0
    gives 1 compile CFLAGS=-O1
}

@test "a build prints a short line for each file, the command with V=1, and nothing with -s" {
    gives 'CC src/base/error.c' make_object CFLAGS=-O0
    gives '' make_object CFLAGS=-O0 -B -s
    run -0 make_object CFLAGS=-O0 -B V=1
    [[ ${#lines[@]} -eq 1 && $output == *' -std=c11 '*' src/base/error.c' ]]
}

@test "a build with -ffast-math is refused" {
    run make -C "$ROOT" CUDA=0 BUILD="$PWD" CFLAGS=-ffast-math "$PWD/src/core/cpu/run_portable.o"
    [[ $status -ne 0 && $output == *"IEEE 754"* ]]
}
