# `make bench` runs every benchmark; tests/bench/README.md has the method. BENCH_FLAGS goes to each, as in '-k sum'.
PYTHON ?= python3
# Headers of CCCL 3.2 or later, if the toolkit's are older: CUB's gpu_to_gpu and fixed-size rows need them.
CCCL_INCLUDE ?=
BENCH_ARCH ?= native
# An earlier splitred binary, for the kernel and inflate rows to be compared with.
BASELINE ?=
bench-kernels bench-inflate: BASELINE_FLAG = $(addprefix --baseline=,$(BASELINE))

COMMAND_BENCHMARKS := whole commands drawn inflate workloads columnar checkpoints calendars
BENCHMARKS := kernels library two-threads $(COMMAND_BENCHMARKS)

.PHONY: bench bench-summary bench-report $(BENCHMARKS:%=bench-%)
# One after the other, even under -j.
bench:
	$(MAKE) -j1 -k $(BENCHMARKS:%=bench-%) bench-summary

ifeq ($(CUDA),1)
bench-kernels: $(BUILD)/splitred $(BUILD)/peers.so
	$(PYTHON) tests/bench/kernels.py --program $< --peers $(BUILD)/peers.so --json $(BUILD)/kernels.json \
		$(BASELINE_FLAG) $(BENCH_FLAGS)

bench-library: python
	PYTHONPATH=$(PYTHON_BUILD) $(PYTHON) tests/bench/library.py --json $(BUILD)/library.json $(BENCH_FLAGS)
else
bench-kernels bench-library:
	@echo "$@ is skipped: this build is for the CPU only."
endif

$(BUILD)/peers.so: tests/bench/peers.cu
	@mkdir -p $(@D)
	$(call brief,NVCC $<)$(NVCC) -std=c++17 -O3 -arch=$(BENCH_ARCH) $(addprefix -I,$(CCCL_INCLUDE)) -shared -Xcompiler -fPIC -o $@ $<

$(COMMAND_BENCHMARKS:%=bench-%): bench-%: $(BUILD)/splitred
	$(PYTHON) tests/bench/$*.py --program $< --json $(BUILD)/$*.json $(BASELINE_FLAG) $(BENCH_FLAGS)

bench-two-threads: $(BUILD)/splitred
	$(PYTHON) tests/bench/whole.py --threads 2 --scale 0.25 --count 0 --program $< --json $(BUILD)/two-threads.json \
		$(BENCH_FLAGS)

bench-summary:
	@$(PYTHON) tests/bench/report.py $(BUILD)

bench-report:
	@$(PYTHON) tests/bench/report.py $(BUILD) --page tests/bench/README.md
