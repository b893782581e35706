# make              builds ironbloom.so
# make demo         shows the module on a real server
# make test         runs the library's, the unit and the server tests
# make test-server  runs only the server tests; TESTS="window" picks some
# make lint         runs the formatter's check and the linters
# make bench        compares with REDISBLOOM_SO; SCENARIOS="bloom floor" and RUNS=1 shorten it
#
# SERVER is a server's path, or one to install: redis-6.2, redis-7.2, redis-8.8, valkey-9.1 or debian.

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
LIBRARY := libironbloom_module.$(if $(filter Darwin,$(shell uname -s)),dylib,so)

SERVER :=
TESTS :=
SCENARIOS :=
RUNS := 5
SHRINK := 1
PROFILE := release

# Tests run in their own crate's folder.
ifdef REDISBLOOM_SO
override REDISBLOOM_SO := $(abspath $(REDISBLOOM_SO))
export REDISBLOOM_SO
endif

WITH_SERVER = IRONBLOOM_SERVER=$$(scripts/server.sh "$(SERVER)") && export IRONBLOOM_SERVER &&
WITH_WORDS = IRONBLOOM_WORDS=$$(scripts/words.sh) && export IRONBLOOM_WORDS &&

.PHONY: all module demo test test-unit test-server lint bench clean

all: module

# A rename, because writing into the file would crash a server that has it mapped.
module:
	$(CARGO) build --release --locked --package ironbloom-module
	install -m 755 "$(CARGO_TARGET_DIR)/release/$(LIBRARY)" ironbloom.so.new
	mv -f ironbloom.so.new ironbloom.so

demo: module
	@$(WITH_SERVER) $(WITH_WORDS) $(CARGO) run --locked --package ironbloom-bench --bin demo

test: test-unit test-server

test-unit: module
	@$(WITH_SERVER) $(CARGO) test --locked --workspace --exclude ironbloom-server-tests --exclude ironbloom-bench

test-server: module
	@scripts/test-server.sh "$(SERVER)" $(TESTS)

lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" $(CARGO) doc --locked --workspace --lib --no-deps
	scripts/shellcheck.sh

bench: module
	@$(WITH_SERVER) $(CARGO) run --locked --profile $(PROFILE) --package ironbloom-bench -- \
		--runs $(RUNS) --shrink $(SHRINK) $(SCENARIOS)

clean:
	$(CARGO) clean
	rm -f ironbloom.so
