<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>app</artifactId>
  <version>1.0</version>
  <dependencies>
    <dependency><groupId>example</groupId><artifactId>chain</artifactId><version>1.0</version></dependency>
  </dependencies>
  <repositories>
    <repository><id>published</id><url>file://${project.basedir}/../author/repository</url></repository>
  </repositories>
  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.1.0</version>
        <configuration>
          <executable>java</executable>
          <commandlineArgs>-cp %classpath ChainApp</commandlineArgs>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
