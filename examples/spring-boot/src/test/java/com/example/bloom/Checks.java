package com.example.bloom;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/** What both forms of the scripts must do. */
final class Checks {
  private Checks() {}

  static String newFilter() {
    return "spring:" + UUID.randomUUID();
  }

  static void addsAndChecks(BloomFilters filters) {
    String filter = newFilter();
    assertThat(filters.mayContain(filter, "one")).isFalse();
    assertThat(filters.add(filter, List.of())).isFalse();
    assertThat(filters.add(filter, List.of("one", "żółw"))).isTrue();
    assertThat(filters.add(filter, List.of("three", "one"))).isFalse();
    assertThat(List.of("one", "żółw", "three")).allMatch(item -> filters.mayContain(filter, item));
    assertThat(filters.mayContain(filter, "four")).isFalse();
  }

  static void growsAndKeepsItsErrorRate(BloomFilters filters, int items) {
    String filter = newFilter();
    for (int first = 0; first < items; first += 10_000) {
      filters.add(
          filter, IntStream.range(first, first + 10_000).mapToObj(n -> "user" + n).toList());
    }
    int checks = 1000;
    assertThat(IntStream.range(0, checks))
        .allMatch(n -> filters.mayContain(filter, "user" + n * (items / checks)));
    long wrong =
        IntStream.range(0, checks).filter(n -> filters.mayContain(filter, "stranger" + n)).count();
    // At the promised 1% there would be 10, give or take 3.
    assertThat(wrong).isLessThan(25);
  }
}
