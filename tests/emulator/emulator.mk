# `make emulator` needs cuda.h but not nvcc. $(BUILD)/emulator/splitred is the real host code with empty kernel images,
# and loads the emulator by itself; any other GPU build does so with LD_LIBRARY_PATH=$(EMULATOR).

# Fibers and sanitizers do not mix, so instrumented builds share the plain build's library.
EMULATOR ?= $(BUILD)/emulator
HAVE_CUDA_H := $(wildcard $(addsuffix /cuda.h,$(CUDA_INCLUDE) /usr/include))
EMULATOR_FLAGS = -std=c++17 -O1 -fPIC -fvisibility=hidden -fcf-protection=none $(EXACT) \
	-Wall -Wextra -Wshadow $(if $(WERROR),-Werror) -Itests/emulator -Isrc $(GPU_FLAGS)
EMULATOR_OBJECTS := $(patsubst %.cpp,$(EMULATOR)/%.o,$(wildcard tests/emulator/*.cpp)) $(KERNEL_UNITS:%=$(EMULATOR)/%.o)
EMPTY_IMAGES := $(KERNEL_UNITS:%=$(BUILD)/emulator/%.fatbin)
EMULATE_KERNEL = $(call brief,CXX $* for the emulator)$(CXX) $(EMULATOR_FLAGS) -Wno-maybe-uninitialized \
	-DSR_MODULE='"$(<:kernels/%=%)"' -MMD -MP -c -o $@ -x c++ tests/emulator/module.cuh

.PHONY: emulator
emulator: $(EMULATOR)/libcuda.so.1 $(BUILD)/emulator/splitred $(BUILD)/emulator/libsplitred.so

$(EMULATOR)/flags: FORCE
	$(call remember,$(CXX) $(EMULATOR_FLAGS))

$(EMULATOR)/%.o: %.cpp $(EMULATOR)/flags
	@mkdir -p $(@D)
	$(call brief,CXX $<)$(CXX) $(EMULATOR_FLAGS) -MMD -MP -c -o $@ $<

$(REDUCTION_KERNELS:%=$(EMULATOR)/%.o): $(EMULATOR)/%.o: kernels/reduce/kernel.cu $(EMULATOR)/flags
	$(EMULATE_KERNEL) -DSR_NAME=$*

$(EMULATOR)/%.o: %.cu $(EMULATOR)/flags
	$(EMULATE_KERNEL)

$(EMULATOR)/libcuda.so.1: $(EMULATOR_OBJECTS)
	$(call brief,LINK $@)$(CXX) -shared -pthread -Wl,--no-undefined -o $@ $^

$(EMPTY_IMAGES):
	@mkdir -p $(@D)
	@touch $@

$(BUILD)/emulator/images.o: src/core/cuda/images.S kernels/registry.h $(EMPTY_IMAGES)
	$(call brief,AS $<)$(CC) -Ikernels -Wa,-I$(@D) -c -o $@ $<

# These objects come before the library, so its own GPU code is never drawn in.
$(BUILD)/emulator/splitred: $(call objects,$(wildcard cli/*.c) $(GPU_SOURCES)) $(BUILD)/emulator/images.o $(LIBRARY)
	$(call brief,LINK $@)$(LINK) -Wl,--disable-new-dtags,-rpath,$(abspath $(EMULATOR)) -o $@ $^ $(LIBS)

$(BUILD)/emulator/$(SONAME): $(sort $(filter-out %/absent.o %/images.o,$(PUBLIC_OBJECTS)) $(call objects,$(GPU_SOURCES))) \
		$(BUILD)/emulator/images.o src/library/exports.map
	$(LINK_SHARED) -Wl,--disable-new-dtags,-rpath,$(abspath $(EMULATOR))

-include $(EMULATOR_OBJECTS:.o=.d)
