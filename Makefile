# make [all] | library | setup | demo | install | uninstall | dist | deb | python | wheel | clean
#      test | test-gpu | test-emulator | lint | sanitize | fuzz | bench
# V=1 shows each command in full.

ifneq ($(filter setup,$(MAKECMDGOALS)),)
# What is detected below must be detected after setup, so the other goals get a make of their own.
LATER := $(filter-out setup,$(MAKECMDGOALS))
.PHONY: setup $(LATER)
setup:
	@.ci/setup $(LATER)
	$(if $(LATER),@$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j"$$(nproc)") $(LATER))
$(LATER): setup
	@:
else

VERSION := 1.1.0
# Not from the environment: the tests export theirs, and run make in other trees.
BUILD := build

# Line numbers only: tracking variables too makes the build take a third longer.
CFLAGS ?= -O2 -g1
CXXFLAGS ?= $(CFLAGS)
OBJCOPY ?= objcopy
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(NVCC),1,0)
CARDS := $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | sed -n 's/^\([0-9]*\)\.\([0-9]\)$$/\1\2/p' | sort -nu)
# Machine code for each of these, which takes minutes, and PTX for other cards. `native` means the cards of this machine.
CUDA_ARCH ?= $(if $(filter 8%,$(CARDS)),80,90)

has = $(shell pkg-config --exists $(1) 2>/dev/null && echo 1 || echo 0)
ZSTD ?= $(call has,libzstd)
LIBDEFLATE ?= $(call has,libdeflate)
SNAPPY ?= $(call has,snappy)
LZ4 ?= $(call has,liblz4)
AVX ?= $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),1,0)

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef $(if $(WERROR),-Werror)
# Exactness rests on each operation being rounded as it is written, so these come after the user's flags.
EXACT := -ffp-contract=off -fno-math-errno -fno-strict-aliasing
POSITION_INDEPENDENT := -fPIC -fvisibility=hidden
DEFINES := -D_GNU_SOURCE -Isrc -DSR_VERSION='"$(VERSION)"' -DSR_HAVE_ZSTD=$(ZSTD) -DSR_HAVE_LIBDEFLATE=$(LIBDEFLATE) \
	-DSR_HAVE_SNAPPY=$(SNAPPY) -DSR_HAVE_LZ4=$(LZ4) -DSR_HAVE_AVX=$(AVX)
ALL_CFLAGS = -std=c11 -pthread $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes $(DEFINES) $(CPPFLAGS) $(CFLAGS) $(EXACT)
ALL_CXXFLAGS = -std=c++17 -fno-exceptions $(WARNINGS) $(DEFINES) $(CPPFLAGS) $(CXXFLAGS) $(EXACT)
# The C++ library is linked in: loading it would double the time of a small command. So are snappy, which would load
# it, and LZ4, where they have archives.
linked_in = $(or $(filter /%,$(shell $(CC) $(LDFLAGS) -print-file-name=lib$(1).a)),-l$(1))
PAGE_CODECS := $(if $(filter 1,$(SNAPPY)),$(call linked_in,snappy)) $(if $(filter 1,$(LZ4)),$(call linked_in,lz4))
LIBS = $(PAGE_CODECS) -lcjson -lz $(if $(filter 1,$(ZSTD)),-lzstd) $(if $(filter 1,$(LIBDEFLATE)),-ldeflate) -ldl -lm -pthread
LINK = $(CXX) $(CFLAGS) $(LDFLAGS) -static-libstdc++ -static-libgcc -Wl,--gc-sections

SOURCES := $(filter-out src/python/% src/core/cuda/% src/core/cpu/run_avx%,\
	$(wildcard src/*/*.c src/*/*.cpp src/*/*/*.c src/*/*/*/*.c))
ifeq ($(AVX),1)
SOURCES += $(wildcard src/core/cpu/run_avx*.c)
endif
SOURCES := $(filter-out $(LEAVE_OUT),$(SOURCES))
GPU_SOURCES := $(filter-out src/core/cuda/absent.c,$(wildcard src/core/cuda/*.c))
ifeq ($(CUDA),1)
SOURCES += $(GPU_SOURCES) src/core/cuda/images.S
else
SOURCES += src/core/cuda/absent.c
endif
objects = $(patsubst %,$(BUILD)/%.o,$(basename $(1)))
# All of src/, for the command and the tests. libsplitred has only these parts, and shows only the names of splitred.h.
LIBRARY := $(BUILD)/libinner.a
PUBLIC_OBJECTS := $(call objects,$(filter src/base/% src/core/% src/library/%,$(SOURCES)))
SONAME := libsplitred.so.1
ifneq ($(CUDA),1)
GPU_HINT = echo "Built for the CPU only. For the GPU, install the CUDA Toolkit, put nvcc on PATH and run make again."
endif

.PHONY: all library demo clean FORCE
.DELETE_ON_ERROR:
all: $(BUILD)/splitred library
library: $(BUILD)/libsplitred.so $(BUILD)/libsplitred.a

# Keeps $(1) in the target, which changes only when $(1) does: what depends on it is rebuilt when a setting changes.
quote = '$(subst ','\'',$(strip $(1)))'
remember = @mkdir -p $(@D); echo $(call quote,$(1)) | cmp -s - $@ || echo $(call quote,$(1)) >$@

# $(call brief,WHAT) starts a command, and prints WHAT in its place. With V=1 or -s, make does as it would without it.
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
brief = $(if $(SILENT)$(filter 1,$(V)),,@echo $(call quote,$(1));)

$(BUILD)/compile.flags: FORCE
	$(call remember,$(CC) $(ALL_CFLAGS) $(CXX) $(ALL_CXXFLAGS) $(POSITION_INDEPENDENT))

$(BUILD)/link.flags: FORCE
	$(call remember,$(LINK) $(LIBS) $(SOURCES))

$(BUILD)/splitred: $(call objects,$(wildcard cli/*.c)) $(LIBRARY)
	$(call brief,LINK $@)$(LINK) -o $@ $^ $(LIBS)
	@$(GPU_HINT)

$(LIBRARY): $(call objects,$(SOURCES)) $(BUILD)/link.flags
	@rm -f $@
	$(call brief,AR $@)$(AR) rcs $@ $(filter %.o,$^)

LINK_SHARED = $(call brief,LINK $@)$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=src/library/exports.map \
	-o $@ $(filter %.o,$^) -lz -ldl -lm -pthread

$(BUILD)/$(SONAME): $(PUBLIC_OBJECTS) src/library/exports.map $(BUILD)/link.flags
	$(LINK_SHARED)

%/libsplitred.so: %/$(SONAME)
	@ln -sf $(SONAME) $@

# One object, so that the inner names can be made local.
$(BUILD)/libsplitred.a: $(PUBLIC_OBJECTS) $(BUILD)/link.flags
	@$(LD) -r --force-group-allocation -o $(@:.a=.o) $(filter %.o,$^)
	@$(OBJCOPY) --localize-hidden $(@:.a=.o)
	@rm -f $@
	$(call brief,AR $@)$(AR) rcs $@ $(@:.a=.o)

$(BUILD)/src/base/%.o $(BUILD)/src/core/%.o $(BUILD)/src/library/%.o: SHARED_FLAGS = $(POSITION_INDEPENDENT)

$(BUILD)/%.o: %.c $(BUILD)/compile.flags
	@mkdir -p $(@D)
	$(call brief,CC $<)$(CC) $(ALL_CFLAGS) $(SHARED_FLAGS) $(FILE_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.cpp $(BUILD)/compile.flags
	@mkdir -p $(@D)
	$(call brief,CXX $<)$(CXX) $(ALL_CXXFLAGS) $(SHARED_FLAGS) $(FILE_FLAGS) -MMD -MP -c -o $@ $<

AVX2_FLAGS := -mavx2 -mfma
AVX512_FLAGS := -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma
$(call objects,$(wildcard src/core/cpu/run_avx2*.c)): FILE_FLAGS = $(AVX2_FLAGS)
$(call objects,$(wildcard src/core/cpu/run_avx512*.c)): FILE_FLAGS = $(AVX512_FLAGS)

# The kernels: one fatbin for each row of the registry, embedded in the binary.
KERNEL_BUILD ?= $(BUILD)/kernels
registered = $(shell echo '$(1)(X)' | $(CC) -E -P -imacros kernels/registry.h '-DX(name,...)=name' -)
REDUCTION_KERNELS := $(call registered,SR_REDUCTION_KERNELS)
KERNEL_UNITS := $(REDUCTION_KERNELS) $(call registered,SR_OTHER_UNITS)
FATBINS := $(KERNEL_UNITS:%=$(KERNEL_BUILD)/%.fatbin)
vpath %.cu kernels $(wildcard kernels/*/)
NATIVE = $(or $(CARDS),$(error CUDA_ARCH=native: nvidia-smi shows no card; name its compute capability, as in CUDA_ARCH=86))
ARCHITECTURES := $(shell printf '%s\n' $(patsubst sm_%,%,$(if $(filter native,$(CUDA_ARCH)),$(NATIVE),$(CUDA_ARCH))) | sort -n)
# A conda toolkit has its headers only under targets/, and Debian's has them where the compiler looks anyway.
TOOLKIT := $(abspath $(dir $(realpath $(shell command -v $(firstword $(NVCC) nvcc))))..)
CUDA_INCLUDE ?= $(filter-out /usr/include,$(patsubst %/cuda.h,%,\
	$(firstword $(wildcard $(TOOLKIT)/include/cuda.h $(TOOLKIT)/targets/*/include/cuda.h))))
GPU_FLAGS = -Ikernels $(addprefix -isystem ,$(CUDA_INCLUDE)) -DSR_ARCHITECTURES='"$(ARCHITECTURES:%=sm_%)"'
# The source is the same for these (see __CUDA_ARCH__ in kernels/device.cuh), so it is compiled once, for the oldest.
ptx_for = compute_$(if $(filter $(1),80 90 100),80,$(1))
NEWEST_PTX = $(call ptx_for,$(lastword $(ARCHITECTURES)))
GENCODE = $(foreach a,$(ARCHITECTURES),-gencode arch=$(call ptx_for,$(a)),code=sm_$(a)) \
	-gencode arch=$(NEWEST_PTX),code=$(NEWEST_PTX)
ALL_NVCCFLAGS = -std=c++17 -O3 --threads 0 $(NVCCFLAGS) --fmad=false -Isrc -Ikernels $(GENCODE) -Xfatbin -compress-all

$(KERNEL_BUILD)/flags: FORCE
	$(call remember,$(NVCC) $(ALL_NVCCFLAGS))

$(BUILD)/gpu.flags: FORCE
	$(call remember,$(GPU_FLAGS))

$(BUILD)/src/core/cuda/%.o: FILE_FLAGS = $(GPU_FLAGS)
$(call objects,$(GPU_SOURCES)): $(BUILD)/gpu.flags

COMPILE_KERNEL = $(call brief,NVCC $*)$(NVCC) $(ALL_NVCCFLAGS) $(if $(WERROR),-Werror all-warnings) \
	-MMD -MP -MF $(@:.fatbin=.d) -fatbin -o $@ $<

$(REDUCTION_KERNELS:%=$(KERNEL_BUILD)/%.fatbin): $(KERNEL_BUILD)/%.fatbin: kernels/reduce/kernel.cu $(KERNEL_BUILD)/flags
	$(COMPILE_KERNEL) -DSR_NAME=$*

$(KERNEL_BUILD)/%.fatbin: %.cu $(KERNEL_BUILD)/flags
	$(COMPILE_KERNEL)

$(BUILD)/src/core/cuda/images.o: src/core/cuda/images.S kernels/registry.h $(FATBINS)
	@mkdir -p $(@D)
	$(call brief,AS $<)$(CC) -Ikernels -Wa,-I$(KERNEL_BUILD) -c -o $@ $<

demo: $(BUILD)/splitred
	@echo "The exact sum of each row of a compressed raw dump, which testdata/layout.json describes:"
	$< sum -l testdata/layout.json testdata/dump.bin.gz --profile
	@$(GPU_HINT)

clean:
	rm -rf $(BUILD)

include .ci/package.mk tests/emulator/emulator.mk tests/tests.mk src/python/python.mk .ci/lint.mk
-include tests/bench/bench.mk

-include $(wildcard $(BUILD)/cli/*.d $(BUILD)/src/*/*.d $(BUILD)/src/*/*/*.d $(BUILD)/src/*/*/*/*.d $(BUILD)/tests/*/*.d $(KERNEL_BUILD)/*.d)

endif
