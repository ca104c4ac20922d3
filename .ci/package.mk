PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
ZSHDIR ?= $(DATADIR)/zsh/site-functions
DEB_MAINTAINER ?= splitred project
# Where `dist` and `deb` put their files.
DISTDIR ?= $(BUILD)

MANUALS := $(wildcard man/*.[1-9])
manual_place = $(MANDIR)/man$(subst .,,$(suffix $(1)))/$(notdir $(1))
# Each as SOURCE:PLACE.
DATA_FILES = $(foreach m,$(MANUALS),$(m):$(call manual_place,$(m))) \
	cli/completion/splitred.bash:$(DATADIR)/bash-completion/completions/splitred \
	cli/completion/_splitred:$(ZSHDIR)/_splitred

.PHONY: install uninstall dist deb
install: $(BUILD)/splitred
	install -D -m 755 $< "$(DESTDIR)$(BINDIR)/splitred"
	set -e; for pair in $(DATA_FILES); do install -D -m 644 "$${pair%%:*}" "$(DESTDIR)$${pair#*:}"; done

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/splitred"
	for pair in $(DATA_FILES); do rm -f "$(DESTDIR)$${pair#*:}"; done

DIST_FILES = $(wildcard Makefile README.md src kernels cli testdata tests man .ci .clang-* .gitignore .*.toml .*.ini)
dist:
	@mkdir -p $(DISTDIR)
	tar --sort=name --owner=0 --group=0 --numeric-owner --exclude=__pycache__ \
		--transform 's,^,splitred-$(VERSION)/,S' -czf $(DISTDIR)/splitred-$(VERSION).tar.gz $(DIST_FILES)

# dpkg-shlibdeps wants to be run beside a debian/control.
STAGE = $(abspath $(DISTDIR))/deb
deb: $(BUILD)/splitred
	rm -rf $(STAGE)
	$(MAKE) -s -o $< install DESTDIR=$(STAGE)/root PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions
	strip $(STAGE)/root/usr/bin/splitred
	gzip -9nr $(STAGE)/root/usr/share/man
	install -d $(STAGE)/root/DEBIAN $(STAGE)/debian
	cd $(STAGE) && touch debian/control && depends=$$(dpkg-shlibdeps -O root/usr/bin/splitred) && printf '%s\n' \
		'Package: splitred' 'Version: $(VERSION)' "Architecture: $$(dpkg --print-architecture)" \
		'Maintainer: $(DEB_MAINTAINER)' "Installed-Size: $$(du -sk root | cut -f1)" "Depends: $${depends#*=}" \
		'Section: science' 'Priority: optional' 'Description: exact reductions of arrays in files, on a CPU or a GPU' \
		' Sums, means, variances, norms and extremes, each rounded once, so that' \
		' the results are the same on every machine.' >root/DEBIAN/control
	dpkg-deb --root-owner-group --build $(STAGE)/root $(DISTDIR)
	rm -rf $(STAGE)
