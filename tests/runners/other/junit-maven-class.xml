<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.TaxTest" time="0" tests="1" errors="1" skipped="0" failures="0">
  <testcase name="shop.TaxTest" classname="shop.TaxTest" time="0">
    <error message="no rates" type="java.lang.IllegalStateException">java.lang.IllegalStateException: no rates
</error>
  </testcase>
</testsuite>