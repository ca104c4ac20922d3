#!/usr/bin/env bats
# What --total and --rollup may leave out or mix, and the kinds that --only keeps.
load helpers
load formats

@test "a total is refused, before any result, if numbers cannot be read" {
    write "np.savez('x.npz', a1=[1.0], a2=np.ones(1, np.longdouble), b=[2.0], note='words')"
    refuses 'x.npz:a2' splitred sum x.npz --total
    refuses 'x.npz:a2' splitred sum x.npz --total --only floats
    refuses 'x.npz:a2' splitred sum x.npz --rollup a
    [[ -z $output ]]
    gives 3 splitred sum x.npz --total --exclude a2 --only numbers
    gives 3 splitred sum x.npz --total --select a1 --select b
}

@test "a total is refused if only the operand has a selected array" {
    write "
np.savez('x.npz', a=[1.0], b=[2.0])
np.savez('c.npz', c=[3])
np.savez('y.npz', a=[1.0], b=[4.0], c=[3], note='words')"
    refuses "no input has an array 'c'" splitred dist x.npz --with y.npz --total
    refuses "no input has an array 'c'" splitred dist x.npz --with y.npz --rollup . --select '?'
    gives 2 splitred dist x.npz --with y.npz --total --exclude c
    gives 2 splitred dist x.npz --with y.npz --total --only floats
    gives 2 splitred dist x.npz:b --with y.npz --total
    gives 2 splitred dist x.npz c.npz --with y.npz --total
    gives 'a\t0\nb\t2' splitred dist x.npz --with y.npz
}

@test "integer tensors share a cell with float ones only by --only" {
    write "
tensors = dict(a_w=np.ones((2, 2), 'f4'), a_n=np.array(1000), b_w=np.full(2, 8, 'f2'), ids=np.int32([[100]]))
put('m.st', safetensors(**tensors))
np.savez('m.npz', **tensors)"
    refuses --only splitred sum m.st --total
    refuses --only splitred median m.st --total
    refuses 'm.st:a_n' splitred sum m.st --rollup '^.'
    gives 'a_w\t4\n_n\t1000\nb_w\t16\nids\t100' splitred sum m.st --rollup _n
    gives 20 splitred sum m.st --total --only floats
    gives 1100 splitred sum m.st --total --only integers
    gives 1120 splitred sum m.st --total --only numbers
    gives 104 splitred sum m.st --total --only 2d
    gives 1120 splitred sum m.npz --total
}

@test "--only keeps the arrays that are of every kind given, and is silent on the others" {
    write "np.savez('x.npz', f=np.ones((2, 2)), g=[2.0], i=[[3]], flag=True, note=['words'])"
    gives 'f\t4\ng\t2' splitred sum x.npz --only floats
    gives 'i\t3\nflag\t1' splitred sum x.npz --only integers
    gives 1 splitred sum x.npz --only 0d
    gives 'f\tf64\t2,2' splitred info x.npz --only 2d --only floats
    gives 2 splitred sum x.npz --select '[gi]' --only floats
    refuses 'kind that --only keeps' splitred sum x.npz --only 3d
    refuses "'float' is none of" splitred sum x.npz --only float
    refuses 'once for each' splitred sum x.npz --only floats,2d
}

@test "--rollup refuses an escape that would match its bare letter" {
    write "np.savez('x.npz', **{'l1.a': [1], 'l1.d': [2], 'l2.a': [4]})"
    for pattern in 'l\d' 'l\D' '[\w]+' '[[:digit:]\s]' '\Al1'; do
        refuses '[0-9]' splitred sum x.npz --rollup "$pattern"
    done
    gives 'l1.\t3\nl2.\t4' splitred sum x.npz --rollup '[a-z]\w\.'
    gives 'l1\t3\nl2\t4' splitred sum x.npz --rollup '\\d|l[0-9]'
}
