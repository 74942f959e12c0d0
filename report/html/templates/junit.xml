<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="softwarp check" tests="{{ tests }}" failures="{{ failures }}" errors="0" skipped="{{ skipped }}">
    {% for case in cases %}
    <testcase classname="softwarp.{{ case.kind }}" name="{{ case.name }}">
      {% if case.fails %}
      <failure type="{{ case.kind }}" message="{{ case.message }}">{{ case.text }}</failure>
      {% else if case.is_suppressed %}
      <skipped message="{{ case.message }}"/>
      {% else %}
      <system-out>{{ case.text }}</system-out>
      {% endif %}
    </testcase>
    {% endfor %}
    {% if length(cases) == 0 %}
    <testcase classname="softwarp" name="no findings"/>
    {% endif %}
  </testsuite>
</testsuites>
