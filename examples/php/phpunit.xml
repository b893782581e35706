<?xml version="1.0" encoding="UTF-8"?>
<phpunit bootstrap="tests/bootstrap.php" cacheResult="false" failOnRisky="true" failOnWarning="true">
  <testsuites>
    <testsuite name="guard">
      <directory>tests</directory>
    </testsuite>
  </testsuites>
</phpunit>
