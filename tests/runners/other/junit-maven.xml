<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.CartTest" time="0.069" tests="4" errors="1" skipped="1" failures="1">
  <testcase name="adds" classname="shop.CartTest" time="0.003"/>
  <testcase name="fails" classname="shop.CartTest" time="0.004">
    <failure message="expected:&lt;1&gt; but was:&lt;2&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected:<1> but was:<2>
]]></failure>
  </testcase>
  <testcase name="later" classname="shop.CartTest" time="0">
    <skipped/>
  </testcase>
  <testcase name="throwsUp" classname="shop.CartTest" time="0.001">
    <error message="no" type="java.lang.IllegalStateException">java.lang.IllegalStateException: no
</error>
  </testcase>
</testsuite>