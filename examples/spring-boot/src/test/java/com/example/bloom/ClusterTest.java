package com.example.bloom;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest(properties = "spring.data.redis.cluster.nodes=${REDIS_CLUSTER_NODE}")
class ClusterTest {
  @Autowired SingleServerFilters singleServer;
  @Autowired ClusterSafeFilters clusterSafe;

  @RepeatedTest(20)
  void theClusterSafeFormWorksWhicheverNodeHasTheFilter() {
    Checks.addsAndChecks(clusterSafe);
  }

  @Test
  void aFilterThatNobodyReservedGrows() {
    Checks.growsAndKeepsItsErrorRate(clusterSafe, 20_000);
  }

  @Test
  void itemsPassedAsKeysAreRefused() {
    assertThatThrownBy(() -> singleServer.add(Checks.newFilter(), List.of("one", "two")))
        .hasStackTraceContaining("CROSSSLOT");
  }
}
