#!/usr/bin/env bats
# The programs of tests/unit, which hold the arithmetic against MPFR and play the plan through.

load helpers

unit() {
    "$BUILD/tests/unit/$1_test" "$2"
}

@test "rounding is to nearest even, through subnormals and overflow" {
    unit exact round
}

@test "a sum of two doubles is rounded once to each format" {
    unit exact pair
}

@test "every 8-bit and 16-bit code, and 64-bit integers, load exactly" {
    unit exact elements
}

@test "beside a tie, big integers are right and a ball is right or declines" {
    unit exact ties
}

@test "a ball settles ordinary results" {
    unit exact ordinary
}

@test "cells of any range merge and finish exactly, from a dirty pool" {
    unit exact cells
}

@test "terms spill, and balls decline, just past their bounds" {
    unit exact bounds
}

@test "what the CPU's vectors take is exact" {
    unit lanes sound
}

@test "the CPU's vectors decline just past their bounds" {
    unit lanes bounds
}

@test "the CPU's one-pass sums decline just past their bounds" {
    unit lanes direct
}

@test "the CPU's tiles give what adding one element at a time gives" {
    unit sweep plain
}

@test "the CPU's tiles choose, weight and compare as one element at a time does" {
    unit sweep full
}

@test "the CPU's paths with no tile lose no bit of long columns, or of a few rows" {
    unit sweep dense
}

@test "rows that go straight to their groups lose no bit, with weights and conditions too" {
    unit sweep groups
}

@test "the CPU's tiles count a pair of NaNs once where 0 is the missing value" {
    unit sweep paired-nans
}

@test "the emulator rounds up and down as IEEE 754 does" {
    unit bounded_sum directed
}

@test "what the GPU's proofs accept is exact" {
    unit bounded_sum sound
}

@test "the GPU's proofs fail just past their bounds" {
    unit bounded_sum bounds
}

@test "runs take each element once, with two slots each, and leave counters at zero" {
    unit plan launches
}

@test "the merging tree holds the most runs there can be" {
    unit plan most-runs
}

@test "slabs cover any set of axes within their budgets" {
    unit plan slabs
}
