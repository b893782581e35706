# make              builds ironbloom.so and target/release/ironbloom
# make dist         builds a tarball and a .deb of both in dist/
# make demo         shows the module on a real server
# make test         runs the library's, the unit, the server and the program's tests
# make test-server  runs only the server tests; TESTS="window" picks some
# make test-cli     runs only the program's tests, and takes TESTS too
# make test-install installs from the packages and with cargo, and tries each
# make test-clients lints and tests the examples and the clients; SUITES="php go" picks some
# make test-failures runs 200 kills and 240 failovers; ROUNDS=20 shortens it
# make test-scale   fills and reloads two filters of a billion items and more; SCALE=grown picks one
# make test-sanitizer runs the server tests under AddressSanitizer, and takes TESTS too
# make fuzz         runs 10 million inputs through each fuzz target; TARGETS=rdb and INPUTS=1000 shorten it
# make php-types    checks the PHP example's types; the first run compiles the checker
# make lint         runs the formatter's check and the linters
# make bench        compares with REDISBLOOM_SO; SCENARIOS="bloom floor" and RUNS=1 shorten it;
#                   its charts go to target/bench/, or to CHARTS
# make bench-library compares the library with other Rust filters; SCENARIOS=cache shortens it
#
# SERVER is a server's path, or one to install: redis-6.2, redis-7.2, redis-8.8, valkey-9.1 or debian.

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
LIBRARY := libironbloom_module.$(if $(filter Darwin,$(shell uname -s)),dylib,so)

SERVER :=
TESTS :=
SUITES :=
SCENARIOS :=
RUNS := 5
SHRINK := 1
CHARTS := $(CARGO_TARGET_DIR)/bench
ROUNDS := 200
TARGETS :=
INPUTS := 10000000
SCALE :=
PROFILE := release
PROGRAM = $(CARGO_TARGET_DIR)/$(patsubst dev,debug,$(PROFILE))/ironbloom

# Tests run in their own crate's folder.
ifdef REDISBLOOM_SO
override REDISBLOOM_SO := $(abspath $(REDISBLOOM_SO))
export REDISBLOOM_SO
endif

WITH_SERVER = IRONBLOOM_SERVER=$$(scripts/server.sh "$(SERVER)") && export IRONBLOOM_SERVER &&
WITH_WORDS = IRONBLOOM_WORDS=$$(scripts/words.sh) && export IRONBLOOM_WORDS &&

.PHONY: all module program dist demo test test-unit test-server test-cli test-install test-clients php-types \
	test-failures test-scale test-sanitizer fuzz lint bench bench-library clean

all: module program

# A rename, because writing into the file would crash a server that has it mapped.
module:
	$(CARGO) build --release --locked --package ironbloom-module
	install -m 755 "$(CARGO_TARGET_DIR)/release/$(LIBRARY)" ironbloom.so.new
	mv -f ironbloom.so.new ironbloom.so

# The program carries the module, and would otherwise compile it a second time.
program: module
	IRONBLOOM_EMBED="$(abspath $(CARGO_TARGET_DIR))/release/$(LIBRARY)" \
		$(CARGO) build --profile $(PROFILE) --locked --package ironbloom-cli

dist: program
	scripts/dist.sh "$(PROGRAM)"

demo: module
	@$(WITH_SERVER) $(WITH_WORDS) $(CARGO) run --locked --package ironbloom-bench --bin demo

test: test-unit test-server test-cli

test-unit: module
	@$(WITH_SERVER) $(CARGO) test --locked --workspace --exclude ironbloom-client-tests \
		--exclude ironbloom-server-tests --exclude ironbloom-bench --exclude ironbloom-cli

test-server: module
	@scripts/test-server.sh "$(SERVER)" $(TESTS)

test-cli: module
	@PACKAGE=ironbloom-cli scripts/test-server.sh "$(SERVER)" $(TESTS)

test-install: dist
	@$(WITH_SERVER) scripts/test-install.sh

test-clients: program
	@$(WITH_SERVER) IRONBLOOM_PROGRAM="$(abspath $(PROGRAM))" scripts/test-clients.sh $(SUITES)

test-failures: module
	@$(WITH_SERVER) IRONBLOOM_ROUNDS=$(ROUNDS) $(CARGO) test --locked --package ironbloom-server-tests \
		--test reliability -- --nocapture acknowledged

test-scale: module
	@$(WITH_SERVER) $(CARGO) run --locked --package ironbloom-server-tests --example scale -- $(SCALE)

# Accuracy takes too long, and these others measure or limit the allocator that the sanitizer replaces.
UNSANITIZED := accuracy:: size_and_memory_usage touch_little_memory cannot_allocate
test-sanitizer:
	@scripts/test-sanitizer.sh $(or $(TESTS),$(UNSANITIZED:%=--skip %))

fuzz:
	scripts/fuzz.sh $(INPUTS) $(TARGETS)

php-types:
	scripts/php-types.sh

# Clippy links nothing, so it is spared the compiling of libFuzzer.
lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check
	CUSTOM_LIBFUZZER_PATH=/dev/null $(CARGO) clippy --locked --manifest-path fuzz/Cargo.toml --target-dir $(CARGO_TARGET_DIR) -- -D warnings
	RUSTDOCFLAGS="-D warnings" $(CARGO) doc --locked --workspace --lib --no-deps
	scripts/shellcheck.sh

BENCH = $(CARGO) run --locked --profile $(PROFILE) --package ironbloom-bench
BENCH_SIZE = --runs $(RUNS) --shrink $(SHRINK)

# The program's scenarios are those whose names start with cli. The scenario redis-py needs Python.
bench: $(if $(filter cli%,$(or $(SCENARIOS),cli)),program,module)
ifneq ($(filter-out cli% redis-py,$(or $(SCENARIOS),all)),)
	@$(WITH_SERVER) $(if $(filter sweep%,$(or $(SCENARIOS),sweep)),$(WITH_WORDS)) \
		$(BENCH) -- $(BENCH_SIZE) --charts "$(CHARTS)" $(filter-out cli% redis-py,$(SCENARIOS))
endif
ifneq ($(filter cli%,$(or $(SCENARIOS),cli)),)
	@$(WITH_SERVER) $(WITH_WORDS) $(BENCH) --bin cli -- $(BENCH_SIZE) --program "$(PROGRAM)" $(filter cli%,$(SCENARIOS))
endif
ifneq ($(filter redis-py,$(or $(SCENARIOS),redis-py)),)
	@$(WITH_SERVER) scripts/bench-redis-py.sh $(BENCH_SIZE)
endif

bench-library:
	$(CARGO) run --locked --release --package ironbloom-library-bench -- $(SCENARIOS)

clean:
	$(CARGO) clean
	rm -rf ironbloom.so dist
