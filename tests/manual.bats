#!/usr/bin/env bats
# The help, the manual page and the completions agree, and their examples work. The help is printed from the table that
# drives parsing, so it stands for that table.

load helpers
load grid

PAGE=$ROOT/man/splitred.1
COMPLETION=$ROOT/cli/completion

long_options() {
    grep -oE -- '--[a-z][a-z-]*' | sort -u
}

# help_options [COMMAND]: its options and their values, without the words that explain them.
help_options() {
    splitred "$@" --help | sed -n '/^  -/{s/^  //;s/  .*//;p}'
}

help_ops() {
    splitred --help | sed -n '/^Ops:/,/^Commands/{/^Commands/!p}' | grep -oE '\b[a-z]+\b|pN' | tr -d N | sort
}

page_tags() {
    sed -n '/^\.Sh OPTIONS/,/^\.Sh INPUT/p' "$PAGE" | grep '^\.It Fl'
}

# offers WORD...: what Bash offers for the last word.
offers() {
    # shellcheck source=cli/completion/splitred.bash
    source "$COMPLETION/splitred.bash"
    COMP_WORDS=(splitred "$@")
    COMP_CWORD=$#
    _splitred
    printf '%s\n' "${COMPREPLY[@]}"
}

example_inputs() {
    py "
import gzip, json
rng = np.random.default_rng(3)
open('dump.bin.gz', 'wb').write(gzip.compress(rng.random((50, 6), 'f4').tobytes()))
header = json.dumps({'layers.0.w': {'dtype': 'F32', 'shape': [4], 'data_offsets': [0, 16]}}).encode()
open('model.safetensors', 'wb').write(len(header).to_bytes(8, 'little') + header + bytes(16))
open('birds.csv', 'w').write('species,mass\nwren,9.5\nrobin,NA\nrobin,18\n')
np.savez('csr.npz', data=[1.0, 2, 3], indices=[0, 2, 1], indptr=[0, 2, 3])
np.save('x.npy', [1.0, 10, 100])
np.savez('run1.npz', w=[1.0, 2])
np.savez('run2.npz', w=[1.0, 2 + 1e-7])
def word(*numbers): return np.array(numbers, '>u4').tobytes()
def name(text): return word(len(text)) + text.encode().ljust(4, bytes(1))
def variable(text, axes, size, start): return name(text) + word(len(axes), *axes, 0, 0, 5, size, start)
header = b'CDF\1' + word(0, 10, 2) + name('time') + word(20) + name('cell') + word(3) + word(0, 0, 11, 2)
header += variable('t2m', [0, 1], 240, 256) + variable('area', [1], 12, 496)
open('era5.nc', 'wb').write(header.ljust(256, bytes(1)) + rng.random(63).astype('>f4').tobytes())
np.save('big.npy', rng.random(1000))"
}

# run_examples SECTION: runs the lines of its displays that start with "$ ". Each must succeed in silence, and print
# what follows it, if anything does.
run_examples() {
    local line command='' shown='' count=0
    while IFS= read -r line; do
        if [[ $command == *\\ ]]; then
            command+=$'\n'$line
        elif [[ $line == '$ '* || $line == .Ed ]]; then
            if [[ -n $command ]]; then
                run --separate-stderr bash -o pipefail -c "$command" </dev/null
                # shellcheck disable=SC2154 # Bats sets stderr
                [[ $status -eq 0 && -z $stderr && (-z $shown || $output$'\n' == "$shown") ]] || {
                    printf '%s\n' "$command" "$output" "$stderr"
                    return 1
                }
                count=$((count + 1))
            fi
            command=${line#'$ '} shown=''
            command=${command%.Ed}
        else
            shown+=$line$'\n'
        fi
    done < <(sed -n "/^\.Sh $1/,/^\.Sh /p" "$PAGE" | sed -n '/^\.Bd/,/^\.Ed/{/^\.Bd/d;s/\\e/\\/g;p}')
    [[ $count -gt 0 ]]
}

@test "the manual and both completions have exactly the long options of the help" {
    help_options | long_options >want
    [[ $(wc -l <want) -gt 40 ]]
    page_tags | sed 's/Fl -/--/g' | long_options | diff want -
    offers sum -- | sort | diff want -
    sed 's/\[[^]]*\]//' "$COMPLETION/_splitred" | long_options | diff want -
}

@test "the manual and the zsh completion have the short options of the help" {
    help_options | sed -nE 's/^(-.), (--[a-z-]+).*/\1|\2/p' | sort >want
    page_tags | sed -nE 's/^\.It Fl (.) , Fl ([a-z-]+).*/-\1|-\2/p' | sort | diff want -
    sed -nE 's/.*\{(-.)\+?,(--[a-z-]+).*/\1|\2/p' "$COMPLETION/_splitred" | sort | diff want -
}

@test "the completions know which options take a value" {
    help_options | grep -oE -- '--[a-z-]+ [a-zA-Z]' | long_options >want
    grep -oE -- '--[a-z-]+=[[}]' "$COMPLETION/_splitred" | long_options | diff want -
    for option in $(help_options | long_options); do
        [[ $(offers "$option" mea) == mean ]] || echo "$option"
    done | diff want -
}

@test "the manual and both completions have the choices of the help" {
    local option choices count=0
    while read -r option choices; do
        [[ $(offers sum "$option" '' | paste -sd '|') == "$choices" ]]
        grep -q -- "$option=.*(${choices//|/ })" "$COMPLETION/_splitred"
        page_tags | grep -qF "Fl ${option#-} Cm ${choices//|/ | }"
        count=$((count + 1))
    done < <(help_options | grep -v -- --shard | grep -oE -- '--[a-z-]+ \w+(\|\w+)+'
        for option in --from --compression --to; do
            splitred sum $option '?' 2>&1 | sed "s/.* none of /$option /"
        done)
    [[ $count -gt 5 ]]
}

@test "the manual and both completions have exactly the ops of the help" {
    help_ops >want
    [[ $(wc -l <want) -gt 15 ]]
    sed -n '/^\.Ss Ops/,/^\.El/s/^\.It Cm //p' "$PAGE" | sed 's/ \(Ta\|Ns\) .*//' | grep -oE '[a-z]+' | sort | diff want -
    offers sum, | sed 's/^sum,//' | tr -d 0-9 | sort -u | diff want -
    sed -n 's/^\(local -a ops\|ops+\)=//p' "$COMPLETION/_splitred" | grep -oE '[a-z]+' | sort -u | diff want -
}

@test "Bash completes commands, lists of ops and values after =" {
    gives 'merge' offers -j 2 mer
    gives 'sum,argmin\nsum,argmax\nsum,argdiff' offers sum,arg
    gives 'npy\nnpz' offers sum --to = np
    gives 'C\nF' offers sum --order =
    gives '' offers sum me
}

@test "zsh can read its completion" {
    command -v zsh || skip "zsh is not installed"
    gives '' zsh -n "$COMPLETION/_splitred"
}

@test "the examples of the help work" {
    example_inputs
    splitred --help | sed -n '/^Usage/q;2,$p' >examples
    run --separate-stderr bash -e -o pipefail examples
    [[ $status -eq 0 && -z $stderr && ${lines[0]} == $'5050\t50.5' && ${lines[-1]} == $'wren\t1\t9.5' && -s stats.npz ]]
}

@test "each command's help has examples that work, and just the options that it takes" {
    local command option
    example_inputs
    for command in rle counts hist diff merge info plan; do
        splitred "$command" --help >help
        splitred help "$command" | cmp - help
        [[ $(wc -L <help) -le 80 ]]
        sed -n '/^Usage/q;2,$p' help >examples
        run --separate-stderr bash -e -o pipefail examples
        [[ $status -eq 0 && -z $stderr ]]
    done
    for option in $(help_options | long_options); do
        [[ $(splitred merge "$option" 1 2>&1 </dev/null) == *'means nothing to merge'* ]] || echo "$option"
    done >taken
    help_options merge | long_options | diff taken -
}

@test "the examples of the manual work" {
    example_inputs
    run_examples EXAMPLES
    PAGE=$ROOT/man/splitred-devices.7 run_examples PLANS
    gives '201\n30' splitred sum y.npy --every 1
}

@test "the manual's recipe for shards works" {
    example_inputs
    PAGE=$ROOT/man/splitred-parallel.7 run_examples DESCRIPTION
    gives "$(splitred mean,std big.npy)" splitred merge part?.state
}

@test "the commands that open the README work" {
    example_inputs
    grid era5.nc "time=('time', [0, 40], DAYS), lat=('lat', [-30, 30], NORTH), lon=('lon', [0, 180], EAST),
        t2m=('time lat lon', np.ones((2, 2, 2)))"
    mkdir Llama-3-8B
    cp model.safetensors Llama-3-8B
    # shellcheck disable=SC2016 # these are Markdown fences
    sed -n '/^```sh$/,/^```$/{/^```/d;p}' "$ROOT/README.md" >examples
    run --separate-stderr bash -e -o pipefail examples
    [[ $status -eq 0 && -z $stderr && -s climate.nc ]]
}
