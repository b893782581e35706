package com.example.bloom;

import java.util.List;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.stereotype.Component;

/** The scripts as many applications have them. They pass items as keys, which a cluster refuses. */
@Component
public class SingleServerFilters implements BloomFilters {
  private static final RedisScript<Boolean> ADD =
      RedisScript.of(new ClassPathResource("scripts/add.lua"), Boolean.class);
  private static final RedisScript<Boolean> CHECK =
      RedisScript.of(new ClassPathResource("scripts/check.lua"), Boolean.class);

  private final StringRedisTemplate redis;

  public SingleServerFilters(StringRedisTemplate redis) {
    this.redis = redis;
  }

  @Override
  public boolean add(String filter, List<String> items) {
    return !items.isEmpty() && redis.execute(ADD, items, filter);
  }

  @Override
  public boolean mayContain(String filter, String item) {
    return redis.execute(CHECK, List.of(filter, item));
  }
}
