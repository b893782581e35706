package com.example.bloom;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest(properties = "spring.data.redis.url=${REDIS_URL}")
class SingleServerTest {
  @Autowired SingleServerFilters singleServer;
  @Autowired ClusterSafeFilters clusterSafe;

  @Test
  void bothFormsAddAndCheck() {
    Checks.addsAndChecks(singleServer);
    Checks.addsAndChecks(clusterSafe);
  }

  @Test
  void aFilterThatNobodyReservedGrows() {
    Checks.growsAndKeepsItsErrorRate(singleServer, 200_000);
  }
}
