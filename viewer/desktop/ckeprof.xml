<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-ckeprof">
    <comment>ckeprof trace</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="ckeprof"/>
    <glob pattern="*.ckeprof"/>
  </mime-type>
</mime-info>
