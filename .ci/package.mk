PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/splitred
ZSHDIR ?= $(DATADIR)/zsh/site-functions
# Where `dist` and `deb` put their files.
DISTDIR ?= $(BUILD)

MANUALS := $(wildcard man/*.[1-9])
# The files that the guide works on.
SAMPLES := $(filter-out %.py %/__pycache__,$(wildcard testdata/samples/*))
manual_place = $(MANDIR)/man$(subst .,,$(suffix $(1)))/$(notdir $(1))
# Each as SOURCE:PLACE.
DATA_FILES = $(foreach m,$(MANUALS),$(m):$(call manual_place,$(m))) \
	$(foreach s,$(SAMPLES),$(s):$(DATADIR)/splitred/samples/$(notdir $(s))) \
	$(foreach e,$(wildcard man/examples/*),$(e):$(DATADIR)/splitred/examples/$(notdir $(e))) \
	src/splitred.h:$(INCLUDEDIR)/splitred.h \
	$(foreach l,libsplitred.a $(SONAME),$(BUILD)/$(l):$(LIBDIR)/$(l)) \
	man/CHANGELOG.md:$(DOCDIR)/CHANGELOG.md \
	cli/completion/splitred.bash:$(DATADIR)/bash-completion/completions/splitred \
	cli/completion/_splitred:$(ZSHDIR)/_splitred

PKG_CONFIG_FILE = $(DESTDIR)$(LIBDIR)/pkgconfig/splitred.pc
under_prefix = $(patsubst $(PREFIX)/%,$${prefix}/%,$(1))

.PHONY: install uninstall dist deb
install: $(BUILD)/splitred library
	install -D -m 755 $< "$(DESTDIR)$(BINDIR)/splitred"
	set -e; for pair in $(DATA_FILES); do install -D -m 644 "$${pair%%:*}" "$(DESTDIR)$${pair#*:}"; done
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libsplitred.so"
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|; s|@LIBDIR@|$(call under_prefix,$(LIBDIR))|' \
		-e 's|@INCLUDEDIR@|$(call under_prefix,$(INCLUDEDIR))|' .ci/splitred.pc.in | install -D -m 644 /dev/stdin "$(PKG_CONFIG_FILE)"

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/splitred" "$(DESTDIR)$(LIBDIR)/libsplitred.so" "$(PKG_CONFIG_FILE)"
	for pair in $(DATA_FILES); do rm -f "$(DESTDIR)$${pair#*:}"; done
	rmdir $(foreach d,/samples /examples /,"$(DESTDIR)$(DATADIR)/splitred$(d)") "$(DESTDIR)$(DOCDIR)" 2>/dev/null || true

DIST_FILES = $(wildcard Makefile README.md LICENSE src kernels cli testdata tests man .ci .clang-* .gitignore .*.toml .*.ini)
dist:
	@mkdir -p $(DISTDIR)
	tar --sort=name --owner=0 --group=0 --numeric-owner --exclude=__pycache__ \
		--transform 's,^,splitred-$(VERSION)/,S' -czf $(DISTDIR)/splitred-$(VERSION).tar.gz $(DIST_FILES)

STAGE = $(abspath $(DISTDIR))/deb
deb: $(BUILD)/splitred library
	rm -rf $(STAGE)
	$(MAKE) -s -o $< -o library install DESTDIR=$(STAGE)/root PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	.ci/deb $(STAGE) $(VERSION) $(DISTDIR)
	rm -rf $(STAGE)
