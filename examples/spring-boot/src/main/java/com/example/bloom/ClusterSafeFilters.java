package com.example.bloom;

import java.util.List;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.stereotype.Component;

/** The scripts for new code. The filter is their only key, so they run on a server or a cluster. */
@Component
public class ClusterSafeFilters implements BloomFilters {
  private static final RedisScript<Boolean> ADD =
      RedisScript.of(new ClassPathResource("scripts/cluster-add.lua"), Boolean.class);
  private static final RedisScript<Boolean> CHECK =
      RedisScript.of(new ClassPathResource("scripts/cluster-check.lua"), Boolean.class);

  private final StringRedisTemplate redis;

  public ClusterSafeFilters(StringRedisTemplate redis) {
    this.redis = redis;
  }

  @Override
  public boolean add(String filter, List<String> items) {
    return !items.isEmpty() && redis.execute(ADD, List.of(filter), items.toArray());
  }

  @Override
  public boolean mayContain(String filter, String item) {
    return redis.execute(CHECK, List.of(filter), item);
  }
}
