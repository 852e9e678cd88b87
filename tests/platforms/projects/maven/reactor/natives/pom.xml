<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>natives</artifactId>
  <version>1.0</version>
  <description>A JAR with libraries among its resources, as other people's are.</description>
</project>
