# `make` builds the module. SERVER picks the server for the other targets: see scripts/server.sh.

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
LIBRARY := libironbloom_module.$(if $(filter Darwin,$(shell uname -s)),dylib,so)

.PHONY: all module clean

all: module

# A rename, because writing into the file would crash a server that has it mapped.
module:
	$(CARGO) build --release --locked --package ironbloom-module
	install -m 755 "$(CARGO_TARGET_DIR)/release/$(LIBRARY)" ironbloom.so.new
	mv -f ironbloom.so.new ironbloom.so

clean:
	$(CARGO) clean
	rm -f ironbloom.so
