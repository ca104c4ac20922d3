VERSION := 1.0.0
BUILD ?= build

CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(NVCC),1,0)
# Machine code for each of these, and PTX of the last for newer cards.
CUDA_ARCH ?= 80 90

has = $(shell pkg-config --exists $(1) 2>/dev/null && echo 1 || echo 0)
ZSTD ?= $(call has,libzstd)
LIBDEFLATE ?= $(call has,libdeflate)

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef $(if $(WERROR),-Werror)
# Exactness rests on each operation being rounded as it is written, so these come after the user's flags.
EXACT := -ffp-contract=off -fno-math-errno -fno-strict-aliasing
DEFINES := -D_GNU_SOURCE -Isrc -DSR_VERSION='"$(VERSION)"' -DSR_HAVE_ZSTD=$(ZSTD) -DSR_HAVE_LIBDEFLATE=$(LIBDEFLATE)
ALL_CFLAGS = -std=c11 -pthread $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes $(DEFINES) $(CPPFLAGS) $(CFLAGS) $(EXACT)
ALL_CXXFLAGS = -std=c++17 -fno-exceptions $(WARNINGS) $(DEFINES) $(CPPFLAGS) $(CXXFLAGS) $(EXACT)
# The C++ library is linked in: loading it would double the time of a small command.
LIBS = -lcjson -lz $(if $(filter 1,$(ZSTD)),-lzstd) $(if $(filter 1,$(LIBDEFLATE)),-ldeflate) -ldl -lm -pthread
LINK = $(CXX) $(CFLAGS) $(LDFLAGS) -static-libstdc++ -static-libgcc -Wl,--gc-sections

SOURCES := $(filter-out src/gpu/% src/cpu/run_avx%,$(wildcard src/*/*.c src/*/*.cpp))
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
SOURCES += src/cpu/run_avx2.c src/cpu/run_avx512.c
endif
ifeq ($(CUDA),1)
SOURCES += $(filter-out src/gpu/absent.c,$(wildcard src/gpu/*.c)) src/gpu/images.S
else
SOURCES += src/gpu/absent.c
endif
objects = $(patsubst %,$(BUILD)/%.o,$(basename $(1)))
LIBRARY := $(BUILD)/libsplitred.a

.PHONY: all clean
all: $(BUILD)/splitred

$(BUILD)/splitred: $(call objects,$(wildcard cli/*.c)) $(LIBRARY)
	$(LINK) -o $@ $^ $(LIBS)
ifneq ($(CUDA),1)
	@echo "Built for the CPU only. For the GPU, install the CUDA Toolkit, put nvcc on PATH and run make again."
endif

$(LIBRARY): $(call objects,$(SOURCES))
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(FILE_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(ALL_CXXFLAGS) $(FILE_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/src/cpu/run_avx2.o: FILE_FLAGS = -mavx2 -mfma
$(BUILD)/src/cpu/run_avx512.o: FILE_FLAGS = -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma

# The kernels: one fatbin for each file, embedded in the binary.
KERNEL_BUILD ?= $(BUILD)/kernels
FATBINS := $(patsubst kernels/%.cu,$(KERNEL_BUILD)/%.fatbin,$(wildcard kernels/*.cu))
ARCHITECTURES := $(patsubst sm_%,%,$(CUDA_ARCH))
CUDA_INCLUDE ?= $(filter-out /usr/include,$(abspath $(dir $(realpath $(NVCC)))../include))
GPU_FLAGS = -Ikernels $(addprefix -isystem ,$(CUDA_INCLUDE)) -DSR_ARCHITECTURES='"$(ARCHITECTURES:%=sm_%)"'
GENCODE = $(foreach a,$(ARCHITECTURES),-gencode arch=compute_$(a),code=sm_$(a)) \
	-gencode arch=compute_$(lastword $(ARCHITECTURES)),code=compute_$(lastword $(ARCHITECTURES))

$(BUILD)/src/gpu/%.o: FILE_FLAGS = $(GPU_FLAGS)

$(KERNEL_BUILD)/%.fatbin: kernels/%.cu
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -O3 $(NVCCFLAGS) --fmad=false $(if $(WERROR),-Werror all-warnings) -Isrc -Ikernels $(GENCODE) \
		-Xfatbin -compress-all -MMD -MP -MF $(@:.fatbin=.d) -fatbin -o $@ $<

$(BUILD)/src/gpu/images.o: src/gpu/images.S $(FATBINS)
	@mkdir -p $(@D)
	$(CC) -Wa,-I$(KERNEL_BUILD) -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
