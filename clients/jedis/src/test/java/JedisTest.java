import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.URI;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.bloom.BFInsertParams;
import redis.clients.jedis.bloom.BFReserveParams;
import redis.clients.jedis.bloom.CFInsertParams;
import redis.clients.jedis.bloom.CFReserveParams;
import redis.clients.jedis.exceptions.JedisDataException;

/** Jedis's Bloom and cuckoo methods, on the server at REDIS_URL. */
@ParameterizedClass
@EnumSource(RedisProtocol.class)
class JedisTest {
  private static final String[] ITEMS =
      IntStream.range(0, 5000).mapToObj(String::valueOf).toArray(String[]::new);

  @AutoClose private final RedisClient jedis;
  private final String key = "jedis:" + UUID.randomUUID();
  private final String other = key + ":other";

  JedisTest(RedisProtocol protocol) {
    var url = URI.create(System.getenv("REDIS_URL"));
    var config = DefaultJedisClientConfig.builder().protocol(protocol).build();
    jedis =
        RedisClient.builder()
            .hostAndPort(url.getHost(), url.getPort())
            .clientConfig(config)
            .build();
  }

  @Test
  void bloomMethodsWork() {
    assertEquals("OK", jedis.bfReserve(key, 0.001, 1000, new BFReserveParams().expansion(4)));
    assertThrows(JedisDataException.class, () -> jedis.bfReserve(key, 0.001, 1000));
    assertTrue(jedis.bfAdd(key, "a"));
    assertEquals(List.of(false, true), jedis.bfMAdd(key, "a", "b"));
    assertEquals(
        List.of(false, true), jedis.bfInsert(key, new BFInsertParams().noCreate(), "b", "c"));
    assertTrue(jedis.bfExists(key, "a"));
    assertEquals(List.of(true, false), jedis.bfMExists(key, "c", "z"));
    assertEquals(3, jedis.bfCard(key));

    var names = Stream.of("Capacity", "Number of items inserted", "Expansion rate");
    assertEquals(List.of(1000L, 3L, 4L), names.map(jedis.bfInfo(key)::get).toList());
    jedis.bfInsert(other, new BFInsertParams().capacity(50).error(1e-5).nonScaling(), "a");
    assertNull(jedis.bfInfo(other).get("Expansion rate"));
  }

  @Test
  void cuckooMethodsWork() {
    var options = new CFReserveParams().bucketSize(4).maxIterations(30).expansion(2);
    assertEquals("OK", jedis.cfReserve(key, 1000, options));
    assertTrue(jedis.cfAdd(key, "a"));
    assertFalse(jedis.cfAddNx(key, "a"));
    assertEquals(
        List.of(true, true), jedis.cfInsert(key, new CFInsertParams().noCreate(), "a", "b"));
    assertEquals(
        List.of(false, true), jedis.cfInsertNx(key, new CFInsertParams().capacity(1000), "b", "c"));
    assertEquals(2, jedis.cfCount(key, "a"));
    assertTrue(jedis.cfDel(key, "b"));
    assertFalse(jedis.cfExists(key, "b"));
    assertEquals(List.of(true, false), jedis.cfMExists(key, "c", "z"));

    var names = Stream.of("Number of items inserted", "Bucket size", "Max iterations");
    assertEquals(List.of(3L, 4L, 30L), names.map(jedis.cfInfo(key)::get).toList());
  }

  @Test
  void aGrownBloomFilterIsDumpedAndLoaded() {
    jedis.bfInsert(key, ITEMS);
    for (var chunk = jedis.bfScanDump(key, 0);
        chunk.getKey() != 0;
        chunk = jedis.bfScanDump(key, chunk.getKey())) {
      jedis.bfLoadChunk(other, chunk.getKey(), chunk.getValue());
    }
    assertEquals(Collections.nCopies(ITEMS.length, true), jedis.bfMExists(other, ITEMS));
  }

  @Test
  void aGrownCuckooFilterIsDumpedAndLoaded() {
    jedis.cfInsert(key, ITEMS);
    for (var chunk = jedis.cfScanDump(key, 0);
        chunk.getKey() != 0;
        chunk = jedis.cfScanDump(key, chunk.getKey())) {
      jedis.cfLoadChunk(other, chunk.getKey(), chunk.getValue());
    }
    assertEquals(Collections.nCopies(ITEMS.length, true), jedis.cfMExists(other, ITEMS));
  }
}
