# `make python` puts the package in $(BUILD)/python, for PYTHONPATH. `make wheel` builds what pip would.
PYTHON_BUILD ?= $(BUILD)/python
PYTHON_FLAGS = -isystem '$(shell "$(PYTHON)" -c 'import sysconfig; print(sysconfig.get_path("include"))')'
PYTHON_OBJECTS := $(patsubst src/python/%.c,$(PYTHON_BUILD)/%.o,$(wildcard src/python/*.c))
PYTHON_FILES := $(patsubst src/python/%,%,$(wildcard $(addprefix src/python/splitred/*.,py pyi typed))) splitred/_core.so

.PHONY: python python-emulated wheel
python: $(PYTHON_FILES:%=$(PYTHON_BUILD)/%)

$(PYTHON_BUILD)/splitred/%: src/python/splitred/%
	@install -D -m 644 $< $@

$(PYTHON_BUILD)/flags: FORCE
	$(call remember,$(PYTHON_FLAGS))

$(PYTHON_BUILD)/%.o: src/python/%.c $(wildcard src/python/*.h) src/splitred.h $(PYTHON_BUILD)/flags
	$(call brief,CC $<)$(CC) $(ALL_CFLAGS) $(POSITION_INDEPENDENT) $(PYTHON_FLAGS) -c -o $@ $<

$(PYTHON_BUILD)/splitred/_core.so: $(PYTHON_OBJECTS) $(BUILD)/libsplitred.a
	@mkdir -p $(@D)
	$(call brief,LINK $@)$(LINK) -shared -s -Wl,--exclude-libs,ALL -o $@ $^ -lz -ldl -lm -pthread

# For the tests: the same on the emulator's libsplitred.
python-emulated: $(PYTHON_FILES:%=$(BUILD)/emulator/python/%)

$(BUILD)/emulator/python/splitred/%: src/python/splitred/%
	@install -D -m 644 $< $@

$(BUILD)/emulator/python/splitred/_core.so: $(PYTHON_OBJECTS) $(BUILD)/emulator/$(SONAME)
	@mkdir -p $(@D)
	$(call brief,LINK $@)$(LINK) -shared -o $@ $^

# The wheel's command finds the libraries that it carries. pip puts its scripts in PREFIX/bin, and its data in PREFIX.
$(PYTHON_BUILD)/scripts/splitred: $(BUILD)/splitred
	@mkdir -p $(@D)
	$(call brief,LINK $@)$(LINK) -s '-Wl,-rpath,$$ORIGIN/../libexec/splitred' -o $@ \
		$(call objects,$(wildcard cli/*.c)) $(LIBRARY) $(LIBS)

wheel: $(BUILD)/splitred $(BUILD)/libsplitred.a
	@mkdir -p $(DISTDIR)
	+@cd src/python && "$(PYTHON)" -B -c 'import backend, sys; print(sys.argv[1], backend.build_wheel(sys.argv[1]), sep="/")' \
		'$(abspath $(DISTDIR))'
