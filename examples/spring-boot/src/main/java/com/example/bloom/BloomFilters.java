package com.example.bloom;

import java.util.List;

/** Bloom filters by name. The first add creates one, and it grows as needed. */
public interface BloomFilters {
  /** Adds the items, and says whether the last one was new. */
  boolean add(String filter, List<String> items);

  /** False means that the item was never added. */
  boolean mayContain(String filter, String item);
}
