#!/usr/bin/env bats
# Where -o writes, and what is left when writing, or the process, fails.
# shellcheck disable=SC2154 # Bats sets stderr

load helpers

# Makes out/y, which is to survive.
keep_old() {
    mkdir -p out
    echo old >out/y
}

old_is_kept() {
    [[ $(ls -A out) == y && $(<out/y) == old ]]
}

@test "-o replaces a file and keeps its mode; a new file follows the umask" {
    keep_old
    chmod 604 out/y
    umask 027
    splitred sum -o out/y <<<'1 2'
    splitred sum -o new <<<'1 2'
    gives '3\n3' cat out/y new
    gives '604\n640' stat -c %a out/y new
    gives y ls -A out
}

@test "a replaced file is on disk before it takes the old one's name" {
    strace -o /dev/null true 2>/dev/null || skip "needs strace"
    [[ -z ${SANITIZER-} ]] || skip "a sanitizer cannot run under strace"
    keep_old
    strace -o calls -e trace=fsync,/^rename splitred sum -o out/y <<<1
    [[ $(grep -oE '^(fsync|rename)' calls | xargs) == 'fsync rename' ]]
}

@test "a replaced file keeps its ACL, and gets none from its folder" {
    keep_old
    chmod 640 out/y
    setfacl -d -m u:12345:rw out 2>/dev/null || skip "needs setfacl, and a file system with ACLs"
    for _ in none one; do
        getfacl -n out/y >want
        splitred sum -o out/y <<<1
        getfacl -n out/y | cmp want -
        setfacl -m u:777:r,g::- out/y
    done
}

@test "a replaced file that changes group opens to no one new" {
    setpriv --bounding-set=-chown true 2>/dev/null && [[ $UID -eq 0 ]] || skip "needs root, to make a file of another group"
    keep_old
    for modes in 660:600 664:644 606:600; do
        chgrp 12345 out/y
        chmod ${modes%:*} out/y
        setpriv --bounding-set=-chown splitred sum -o out/y <<<1
        gives ${modes#*:} stat -c %a out/y
    done
}

@test "a key that starts with a tab or a CR is no formula" {
    printf 'k,v\n"\t=1",1\n"\r=2",2\n' | splitred sum --group :k -o y.csv
    printf '"\x27\t=1",1\n"\x27\r=2",2\n' | cmp - y.csv
}

@test "-o follows symbolic links, also to a file that is not there yet" {
    keep_old
    mkdir links
    ln -s ../out/y links/near
    ln -s "$PWD/links/near" far
    ln -s ../out/z links/dangling
    splitred sum -o far <<<1
    splitred sum -o links/dangling <<<2
    [[ -L far && -L links/near && -L links/dangling ]]
    gives '1\n2' cat out/y out/z
}

@test "-o writes into a FIFO, a device and open descriptors" {
    mkfifo fifo
    splitred sum -o fifo <<<1 &
    gives 1 cat fifo
    wait $!
    [[ -p fifo ]]
    gives '' splitred sum -o /dev/null <<<1
    gives 2 splitred sum -o /dev/stdout <<<2
    gives 2 splitred sum -o - <<<2
    echo first >log
    splitred sum -o /dev/stdout <<<2 >>log
    splitred sum -o /dev/fd/7 <<<3 7>>log
    gives 'first\n2\n3' cat log
}

@test "-o takes a name as long as the file system does" {
    local name
    name=$(printf 'n%.0s' {1..255})
    splitred sum -o "$name" <<<1
    gives 1 cat "$name"
}

@test "a place that cannot be written is named" {
    ln -s loop loop
    mkdir folder
    refuses 'absent/y: cannot write here: No such file' splitred sum -o absent/y <<<1
    refuses 'folder: cannot write here: Is a directory' splitred sum -o folder <<<1
    refuses 'absent/: cannot write here' splitred sum -o absent/ <<<1
    refuses 'loop: cannot write here: Too many levels' splitred sum -o loop <<<1
}

@test "a write-protected file is not replaced" {
    [[ $EUID -ne 0 ]] || skip "root may write any file"
    keep_old
    chmod 444 out/y
    refuses 'Permission denied' splitred sum -o out/y <<<1
    old_is_kept
}

@test "input that fails late costs no old output" {
    keep_old
    head -c 1000001 /dev/zero | gzip >x.gz
    for form in text npy npz; do
        refuses x.gz splitred sum x.gz --dtype f32 --every 1 --chunk 64K --to "$form" -o out/y
        old_is_kept
    done
}

@test "a profile that cannot be written costs no old output" {
    keep_old
    refuses 'absent/p.json' splitred sum no-such-input -o out/y --profile=absent/p.json
    refuses 'No space' splitred sum -o out/y --profile=/dev/full <<<1
    old_is_kept
}

@test "a full disk is one line and status 2, for every command" {
    seq 30000 >x
    for command in 'sum x' 'sum x --every 1' 'sum x --to npz' 'sum x --partial' 'rle x' 'info x' 'plan x' --help --version; do
        refuses 'standard output: No space' bash -c "splitred $command >/dev/full"
    done
}

@test "the limit on file size is an error, not a signal" {
    keep_old
    seq 30000 >x
    refuses 'out/y: File too large' bash -c 'ulimit -f 8 && splitred sum x --every 1 -o out/y'
    old_is_kept
}

@test "a closed pipe ends it quietly, even where SIGPIPE is ignored" {
    seq 200000 >x
    for handling in - '""'; do
        run --separate-stderr bash -o pipefail -c "trap $handling PIPE; splitred sum x --every 1 | head -1"
        [[ $status -eq 141 && $output == 1 && -z $stderr ]]
    done
}

@test "a pipe that does not block gets everything" {
    seq 100000 >x
    py "
import os, subprocess
ours, theirs = os.pipe()
os.set_blocking(theirs, False)
child = subprocess.Popen(['splitred', 'count', 'x', '--every', '1'], stdout=theirs)
os.close(theirs)
assert open(ours).read() == '1\n' * 100000 and child.wait() == 0"
}

@test "a signal keeps the old output and leaves no litter; an ignored one stays ignored" {
    keep_old
    py "
import os, signal, subprocess
def interrupt(number, handling):
    job = 'splitred sum --dtype f32 --every 4 --chunk 64K -o out/y --profile=out/p.json'.split()
    child = subprocess.Popen(job, stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(number, handling))
    child.stdin.write(bytes(4 << 20))
    child.stdin.flush()
    child.send_signal(number)
    child.stdin.close()
    return child.wait()
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    assert interrupt(number, signal.SIG_DFL) == -number
    assert os.listdir('out') == ['y'] and open('out/y').read() == 'old\n'
assert interrupt(signal.SIGHUP, signal.SIG_IGN) == 0 and open('out/y').read(2) == '0\n'"
}

@test "a draft that has to have a name is removed too" {
    [[ -z ${SANITIZER-} ]] || skip "a sanitizer cannot run under strace"
    strace -o /dev/null true || skip "strace does not work here"
    keep_old
    # Without /proc, a file with no name could never be given one.
    local without_proc=(strace -o trace -e 'inject=?access,faccessat:error=ENOENT')
    refuses 'line 2' "${without_proc[@]}" splitred sum --device cpu -o out/y --profile=out/p <<<$'1\n2x'
    old_is_kept
    run "${without_proc[@]}" -e inject=write:signal=TERM splitred sum --device cpu -o out/y <<<1
    [[ $status -eq 143 ]]
    grep -q 'out/.splitred-.*O_EXCL' trace
    old_is_kept
    "${without_proc[@]}" splitred sum --device cpu -o out/y <<<1
    [[ $(ls -A out) == y && $(<out/y) == 1 ]]
}

@test "a mapped file that loses less than a page is an error too" {
    py "
import os, subprocess
np.ones((1 << 21) + 100).tofile('x.bin')
job = 'splitred sum x.bin --dtype f64 --every 2 --chunk 1M -j 3'.split()
child = subprocess.Popen(job, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
child.stdout.read(1)
os.truncate('x.bin', (8 << 21) + 8)
message = child.communicate()[1].decode()
assert child.returncode == 2 and message.count('\\n') == 1 and 'x.bin: the file shrank' in message, (child.returncode, message)"
}

@test "a file that shrinks while it is read is one line and status 2" {
    py "
import os, subprocess
np.ones(1 << 21).tofile('x.bin')
job = 'splitred sum x.bin --dtype f64 --every 2 --chunk 1M -j 3'.split()
child = subprocess.Popen(job, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
child.stdout.read(1)
os.truncate('x.bin', 0)
message = child.communicate()[1].decode()
assert child.returncode == 2 and message.count('\n') == 1 and 'x.bin: ' in message, (child.returncode, message)"
}

@test "a file that is replaced after its header was read is not taken for the old one" {
    npy x.npy 'np.ones(4, "f4")' new.npy 'np.ones(4)'
    touch -d yesterday x.npy
    mkfifo later
    (exec >later && mv new.npy x.npy && echo 1) 3>&- &
    refuses 'x.npy: the file was replaced' splitred sum x.npy later
}

@test "closed standard descriptors do no harm" {
    seq 3 >x
    splitred sum x -v -o y <&- >&- 2>&-
    gives 6 cat y
    refuses 'standard output: Bad file descriptor' bash -c 'splitred sum x >&-'
    refuses 'Bad file descriptor' bash -c 'splitred sum <&-'
}

@test "an error stays one line, whatever a name holds" {
    refuses 'a\nb\x1b[2J\xff: No such file' splitred sum $'a\nb\e[2J\xff'
    refuses "unknown op 'a\\nb'" splitred $'a\nb'
}
