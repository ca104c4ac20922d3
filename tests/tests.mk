# TESTS picks Bats files, as in `make test TESTS=tests/ops.bats`.
TESTS ?= $(wildcard tests/*.bats)
PYTHON ?= $(or $(shell tests/find-python),python3)
UNITS := $(addprefix $(BUILD)/,$(basename $(wildcard tests/unit/*_test.c*)))
TEST_PROGRAMS := $(BUILD)/splitred library $(BUILD)/tests/library/threads small $(UNITS) $(if $(HAVE_CUDA_H),emulator)
EMULATED_STATES := $(BUILD)/emulator/tests/unit/states_test
TEST_PROGRAMS += $(if $(HAVE_CUDA_H),$(EMULATED_STATES))
TEST_PROGRAMS += $(if $(SANITIZER),,python $(if $(HAVE_CUDA_H),python-emulated))
RUN_TESTS = BUILD=$(BUILD) PYTHON=$(PYTHON) tests/run

.PHONY: small test-programs test test-gpu test-emulator sanitize sanitize-address sanitize-thread fuzz fuzz-all
test-programs: $(TEST_PROGRAMS)

# The program with the small sizes of src/base/tuning.h, in $(BUILD)/small. It shares the kernels and the emulator.
small: $(if $(filter 1,$(CUDA)),$(FATBINS)) $(if $(HAVE_CUDA_H),emulator)
	+@$(MAKE) --no-print-directory BUILD=$(BUILD)/small KERNEL_BUILD=$(KERNEL_BUILD) EMULATOR=$(EMULATOR) GPU_HINT= \
		CFLAGS='$(CFLAGS) -O1 -DSR_SMALL_BLOCKS' $(if $(SANITIZER),AVX=0) all $(if $(HAVE_CUDA_H),emulator)

$(BUILD)/tests/unit/bounded_sum_test.o tidy/tests/unit/bounded_sum_test.cpp: FILE_FLAGS = -Itests/emulator -Ikernels

# MPFR is linked in, so that the programs also run on a machine that did not build them.
$(UNITS): $(BUILD)/%: $(BUILD)/%.o $(BUILD)/tests/unit/unit.o $(LIBRARY)
	$(call brief,LINK $@)$(LINK) -o $@ $^ -Wl,-Bstatic -lmpfr -lgmp -Wl,-Bdynamic $(LIBS)

$(EMULATED_STATES): $(call objects,tests/unit/states_test.c tests/unit/unit.c $(GPU_SOURCES)) $(BUILD)/emulator/images.o $(LIBRARY)
	@mkdir -p $(@D)
	$(call brief,LINK $@)$(LINK) -Wl,--disable-new-dtags,-rpath,$(abspath $(EMULATOR)) -o $@ $^ -lmpfr -lgmp $(LIBS)

$(BUILD)/tests/library/threads: %: %.o $(BUILD)/libsplitred.a
	$(call brief,LINK $@)$(LINK) -o $@ $^ -lz -ldl -lm -pthread

test: test-programs
	@$(RUN_TESTS) $(if $(filter file,$(origin TESTS)),tests/package/package.bats) $(TESTS)

test-gpu: test-programs
	@$(RUN_TESTS) --gpu $(TESTS)

# The whole suite, with the emulator as its GPU.
test-emulator: emulator small $(UNITS) $(EMULATED_STATES)
	@ln -sfn . $(BUILD)/emulator/emulator
	@ln -sfn ../small/emulator $(BUILD)/emulator/small
	@SPLITRED_DEVICE=gpu BUILD=$(BUILD)/emulator PYTHON=$(PYTHON) tests/run $(filter-out tests/unit.bats tests/python.bats,$(TESTS))

# Each is a build of its own. Tests see $SANITIZER, and skip what a sanitizer cannot do, such as run under ulimit -v.
instrumented = $(MAKE) --no-print-directory CUDA=0 BUILD=$(BUILD)/$(1) EMULATOR=$(EMULATOR) \
	CFLAGS='-O1 -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all -fsanitize=$(2)'

named_tests = $(patsubst %,tests/%.bats,$(1))
# These try the documents, or other programs' use of ours.
OUTER_TESTS := $(call named_tests,guide manual python readme schedulers)
# Between them, these start threads in every way that the program does.
THREADED_TESTS := $(call named_tests,batches blocks checkpoints columnar compression grids inflate library order \
	race streams tables text-streams)

sanitize:
	@$(MAKE) --no-print-directory sanitize-address
	@$(MAKE) --no-print-directory sanitize-thread

# The runs for AVX take minutes to instrument, so only one build has them.
sanitize-address: KINDS = address,undefined
sanitize-address: TESTS := $(filter-out $(OUTER_TESTS),$(TESTS))
sanitize-thread: KINDS = thread
sanitize-thread: export AVX = 0
sanitize-thread: TESTS := $(filter $(THREADED_TESTS),$(TESTS))
sanitize-address sanitize-thread: sanitize-%:
	+@SANITIZER=$* $(call instrumented,$*,$(KINDS)) test TESTS='$(TESTS)'

# A short, repeatable pass from each corpus. FUZZ_FLAGS=-max_total_time=600 makes it a search.
FUZZ_FLAGS ?= -seed=1 -runs=20000 -max_total_time=5
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
FUZZ_KINDS := fuzzer-no-link,address,undefined

# The interval arithmetic joins truths with &, since vectors share it.
QUIET_CLANG := -Wno-bitwise-instead-of-logical

# Fuzzers reduce nothing, and the CPU's runs take the longest to compile.
fuzz:
	+@$(call instrumented,fuzz,$(FUZZ_KINDS)) CC=clang CXX=clang++ CPPFLAGS='-DSR_SMALL_BLOCKS $(QUIET_CLANG)' \
		LEAVE_OUT='src/core/cpu/run_%' fuzz-all

$(FUZZERS:=.o): FILE_FLAGS = -Wno-missing-prototypes
$(FUZZERS): %: %.o $(LIBRARY)
	$(call brief,LINK $@)$(CXX) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

.PHONY: $(FUZZERS:=.run)
fuzz-all: $(FUZZERS:=.run)
$(FUZZERS:=.run): %.run: %
	@rm -rf $*.corpus && mkdir $*.corpus
	@$< $(FUZZ_FLAGS) -timeout=20 -artifact_prefix=$*- $*.corpus $(wildcard tests/fuzz/corpus/$(*F)) >$*.log 2>&1 || \
		{ tail -n 60 $*.log; exit 1; }
	@echo "fuzz $(*F): $$(grep '^Done' $*.log)"
