# `make bench` runs every benchmark; tests/bench/README.md has the method. BENCH_FLAGS goes to each, as in '-k sum'.
PYTHON ?= python3
# Headers of CCCL 3.2 or later, if the toolkit's are older: CUB's gpu_to_gpu and fixed-size rows need them.
CCCL_INCLUDE ?=
BENCH_ARCH ?= native

.PHONY: bench bench-kernels bench-commands bench-inflate bench-report
# One after the other, even under -j.
bench:
	$(MAKE) bench-kernels
	$(MAKE) bench-commands
	$(MAKE) bench-inflate

ifeq ($(CUDA),1)
bench-kernels: $(BUILD)/splitred $(BUILD)/peers.so
	$(PYTHON) tests/bench/kernels.py --program $< --peers $(BUILD)/peers.so --json $(BUILD)/kernels.json $(BENCH_FLAGS)
else
bench-kernels:
	@echo "The kernel benchmark is skipped: this build is for the CPU only."
endif

$(BUILD)/peers.so: tests/bench/peers.cu
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -O3 -arch=$(BENCH_ARCH) $(addprefix -I,$(CCCL_INCLUDE)) -shared -Xcompiler -fPIC -o $@ $<

bench-commands: $(BUILD)/splitred
	$(PYTHON) tests/bench/commands.py --program $< --json $(BUILD)/commands.json $(BENCH_FLAGS)

bench-inflate: $(BUILD)/splitred
	$(PYTHON) tests/bench/inflate.py --program $< --json $(BUILD)/inflate.json $(BENCH_FLAGS)

bench-report:
	$(PYTHON) tests/bench/report.py --kernels $(wildcard $(BUILD)/kernels.json) \
		--commands $(wildcard $(BUILD)/commands.json) --inflate $(wildcard $(BUILD)/inflate.json)
