# `make lint` checks everything; `make tidy/cli/main.c` runs clang-tidy on one file.
files = $(sort $(shell find src kernels cli man tests testdata .ci -type f \( $(foreach e,$(1),-name '*.$(e)' -o) -false \)))
SCRIPTS = $(call files,bats bash sh) $(shell grep -rlIE '^\#!/(usr/)?bin/(env )?(ba)?sh' tests testdata .ci)
# Code for the GPU is read through the emulator's header, and needs cuda.h.
NEEDS_CUDA_H := $(GPU_SOURCES) $(wildcard tests/emulator/*.cpp kernels/*.cu kernels/*/*.cu)
TIDY := $(addprefix tidy/,$(sort $(if $(HAVE_CUDA_H),$(NEEDS_CUDA_H)) $(filter-out $(NEEDS_CUDA_H),\
	$(filter-out %.S,$(SOURCES)) src/core/cuda/absent.c $(wildcard cli/*.c src/python/*.c tests/*/*.c tests/unit/*.cpp))))
WITH_VENV = PATH="$(abspath $(BUILD))/venv/bin:$$PATH"

.PHONY: lint lint-format lint-shell lint-python lint-includes lint-core lint-man lint-bench $(TIDY)
lint: lint-format lint-shell lint-python lint-includes lint-core lint-man lint-bench $(TIDY)

lint-format:
	@clang-format --dry-run -Werror $(call files,c h cpp cu cuh)

lint-shell:
	@shellcheck -x $(sort $(SCRIPTS))

lint-python:
	@$(WITH_VENV) ruff check -q --no-cache .
	@$(WITH_VENV) ruff format -q --no-cache --diff $(call files,py)
	@$(WITH_VENV) mypy --cache-dir $(BUILD)/mypy --no-error-summary $(wildcard tests/bench/*.py)
	@$(WITH_VENV) mypy --cache-dir $(BUILD)/mypy --no-error-summary $(wildcard tests/dispatch/*.py .ci/*.py)
	@$(WITH_VENV) mypy --cache-dir $(BUILD)/mypy --no-error-summary $(wildcard tests/order/*.py)
	@$(WITH_VENV) mypy --cache-dir $(BUILD)/mypy --no-error-summary src/python/backend.py src/python/splitred

lint-includes:
	@$(PYTHON) .ci/includes.py

# The core links with none of the other layers or their libraries, and has no variable that outlives a call.
CORE_OBJECTS = $(call objects,$(filter src/core/%,$(SOURCES)))
lint-core: $(CORE_OBJECTS) $(call objects,$(filter src/base/%,$(SOURCES)))
	@echo 'int main() {}' | $(CXX) -o $(BUILD)/core-alone -x c++ - -x none $^ -ldl -pthread
	@! objdump -t $(CORE_OBJECTS) | grep -E ' O \.(bss|data|data\.rel|data\.rel\.local)\s'

lint-man:
	@mandoc -T lint -W warning $(MANUALS) </dev/null

# Clang cannot read the headers of a newer CUB.
lint-bench:
	@cppcheck -q --language=c++ --enable=warning,performance,portability --error-exitcode=1 --inline-suppr \
		$(wildcard tests/bench/*.cu)

tidy/src/core/cpu/run_avx2%: FILE_FLAGS = $(AVX2_FLAGS)
tidy/src/core/cpu/run_avx512%: FILE_FLAGS = $(AVX512_FLAGS)
tidy/src/python/%: FILE_FLAGS = $(PYTHON_FLAGS)
tidy/src/core/cuda/%: FILE_FLAGS = $(GPU_FLAGS)
# The path analysis would go through all of the inlined arithmetic again for each kernel.
tidy/kernels/%: TIDY_FLAGS = --checks=-clang-analyzer-*,-bugprone-macro-parentheses
# The same goes for each copy of the CPU's runs but one.
tidy/src/core/cpu/run_avx% tidy/src/core/cpu/run_portable.c: TIDY_FLAGS = --checks=-clang-analyzer-*
tidy/kernels/reduce/kernel.cu: FILE_FLAGS = -DSR_NAME=rows_f32_summary
tidy_flags = $(if $(filter kernels/% tests/emulator/%,$(1)),-x c++ $(EMULATOR_FLAGS),\
	$(if $(filter %.cpp,$(1)),$(ALL_CXXFLAGS),$(ALL_CFLAGS)))

# The default of 225,000 steps a function takes several times as long.
TIDY_STEPS ?= 15000

$(TIDY): tidy/%:
	@clang-tidy --quiet $(TIDY_FLAGS) $* -- $(call tidy_flags,$*) $(FILE_FLAGS) -Wno-error -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STEPS)
